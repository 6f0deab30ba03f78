import { expect } from "bun:test";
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
