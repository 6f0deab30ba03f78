import { expect } from "bun:test";
import { join } from "node:path";
import { sandbox } from "../../support/sandbox";

export function wired(options = {}, ...flags) {
  const box = sandbox(options);
  box.data(["hooks", "install", ...flags]);
  return box;
}

/** The checks that are not ok. Each must come with a fix, and only a failure may fail the command. */
export function faults(box, { args = [], ...options } = {}) {
  const { json, exitCode } = box.run(["doctor", "--json", ...args], options);
  const found = json.data.checks.filter(({ status }) => status !== "ok");
  for (const { fix } of found) expect(fix).toBeString();
  expect(exitCode).toBe(found.some(({ status }) => status === "fail") ? 1 : 0);
  return found;
}

export const faultsAfterFix = (box) => faults(box, { args: ["--fix"] });

export const fault = (name, status, detail, fix = "") => ({
  name,
  status,
  detail: expect.stringContaining(detail),
  fix: expect.stringContaining(fix),
});

/** Runs a fault's fix as a person would, and returns the faults that are left. */
export function faultsAfterPasting(box, { fix }) {
  box.sh(fix);
  return faults(box);
}

export const spawn = (box, rid, ...flags) => box.data(["worktree", "spawn", "--rid", rid, ...flags]).lease;

export const leaseFile = (box, { leaseId }) => join(box.state, "worktree-leases", `${leaseId}.json`);

export function editRecord(box, file, change) {
  box.write(file, { ...JSON.parse(box.read(file)), ...change });
}

/** A resource that is a file in the main checkout's parent, and whose removal fails while `busy` is there. */
const RESOURCE = `[worktree.resources.db]
create = 'touch "$TREEWARD_MAIN/../db"'
destroy = 'test ! -e "$TREEWARD_MAIN/../busy" && rm "$TREEWARD_MAIN/../db"'
`;

export function wiredWithResource() {
  const box = wired({ config: RESOURCE });
  box.data(["trust", "--yes"]);
  return box;
}
