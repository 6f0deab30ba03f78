import { expect, test } from "bun:test";
import { chmodSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../support/sandbox";
import { expectAgreement, project, snapshot } from "./support";

const NOBODY = 65534;

/** Runs treeward as someone whom file modes bind, which root is not. */
function ordinaryUser(box) {
  if (process.getuid() !== 0) return box.attempt;
  const binary = join(box.root, "treeward");
  copyFileSync(BINARY, binary);
  box.sh(`chown -R ${NOBODY}:${NOBODY} .`, box.root);
  box.git("config", "--global", "safe.directory", "*");
  chmodSync(join(box.home, ".gitconfig"), 0o644);
  const become = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
  return (...args) => box.exec([...become, binary, "--json", "worktree", ...args]).json;
}

test.each(["", "worktree-leases"])(
  "a read-only state folder (/%s) is a clear error, and nothing is lost",
  async (part) => {
    const box = project();
    const { path } = box.spawnExpired();
    box.write(join(path, "draft"), "work");
    box.spawnExpired("clean");
    const attempt = ordinaryUser(box);
    box.sh("chmod -R a-w .", join(box.state, part));

    const codes = [["spawn", "--rid", "x"], ["renew", "task"], ["release", "task", "--force"], ["gc"]].map(
      (args) => attempt(...args).code,
    );
    expect(codes).toEqual(["NOT_WRITABLE", "NOT_WRITABLE", "NOT_WRITABLE", "CLEANUP_FAILED"]);
    expect(attempt("list").data.leases).toHaveLength(2);
    box.sh("chmod -R u+w .", box.state);
    expect([await expectAgreement(box), box.read(join(path, "draft"))]).toMatchObject([{ length: 2 }, "work"]);
  },
);

test.each([
  ["an untracked folder", "mkdir private; echo work > private/file; chmod 0 private", "NOT_REMOVABLE"],
  ["an ignored folder", "mkdir -p out/private; echo work > out/private/file; chmod 0 out/private", "NOT_REMOVABLE"],
  ["an ignored file", "echo work > .env; chmod 0 .env", "RESCUE_FAILED"],
])("%s that cannot be read keeps its tree", (_, script, code) => {
  const box = project();
  const { path } = box.spawn();
  box.sh(script, path);
  const attempt = ordinaryUser(box);
  expect([attempt("release", "task").code, attempt("release", "task", "--force").code]).toEqual([code, code]);
  box.sh("chmod -R u+rwX .", path);
});

test("read-only files and folders are removed, and come back read-only", async () => {
  const box = project();
  const { path } = box.spawn();
  box.sh("mkdir -p out/frozen; echo x > out/frozen/file; chmod -R a-w out src", path);
  const before = snapshot(box, path);
  const attempt = ordinaryUser(box);
  expect(attempt("release", "task", "--force").ok).toBe(true);
  await expectAgreement(box);
  expect(attempt("restore", "task").ok).toBe(true);
  expect(snapshot(box, path)).toEqual(before);
  box.sh("chmod -R u+w .", path);
});

test.each([
  ["is cut short", '{"schemaVersion": 1, "leaseId', "STATE_CORRUPT"],
  ["is empty", "", "STATE_CORRUPT"],
  ["lacks a field", '{"schemaVersion": 1}', "STATE_CORRUPT"],
  ["is from a newer treeward", '{"schemaVersion": 99}', "STATE_TOO_NEW"],
])("a lease file that %s is named and left, and the other leases stay usable", (_, text, code) => {
  const box = project();
  const broken = box.spawnExpired("broken");
  const file = box.leaseFile(broken);
  box.spawn("sound");
  box.write(file, text);

  for (const name of [broken.leaseId, "broken"]) {
    expect(box.attempt("release", name, "--force")).toMatchObject({ code, message: expect.stringContaining(file) });
  }
  expect(box.attempt("list")).toMatchObject({
    data: { leases: [{ rid: "sound" }] },
    warnings: [expect.stringContaining(file)],
  });
  for (const verb of ["gc", "prune"]) expect(box.must(verb).kept.map(({ name }) => name)).toContain(file);
  expect(box.spawn("broken").path).not.toBe(broken.path);
  box.must("release", "sound");
  expect([box.read(file), box.exists(broken.path)]).toEqual([text, true]);

  box.sh(`rm ${file}`);
  expect(box.must("adopt", broken.path).lease.branch).toBe("agent/broken");
});
