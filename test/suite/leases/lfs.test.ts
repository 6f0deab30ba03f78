// Git LFS keeps a file's content outside git, so each way back has to bring that too.

import { describe, expect, test } from "bun:test";
import { guarded } from "../history/support";
import { commit } from "./support";

function withLfs() {
  const box = guarded();
  box.sh("git lfs install; git lfs track '*.bin'; git add -A; git commit -qm lfs");
  return box;
}

describe.if(Bun.which("git-lfs") !== null).each([
  ["is still in the store", "true"],
  ["has left the store", "rm -r .git/lfs/objects"],
])("an unpushed LFS object that %s", (_, meanwhile) => {
  test("comes back with a restore", () => {
    const box = withLfs();
    const { path } = box.spawn();
    commit(box, path, "model.bin", "weights\n");
    box.sh("echo idea > notes.md", path);
    box.must("discard", "task");
    box.sh(meanwhile);
    box.must("restore", "task");
    expect(box.sh("cat model.bin notes.md", path)).toBe("weights\nidea");
  });

  test("comes back with a rewind", () => {
    const box = withLfs();
    box.sh("echo weights > model.bin; git add model.bin; echo precious > README.md");
    box.agentRuns("git reset --hard");
    box.sh(meanwhile);
    box.rewind();
    expect(box.sh("cat model.bin README.md")).toBe("weights\nprecious");
  });

  test("comes back when a landing is undone", () => {
    const box = withLfs();
    const { path } = box.spawn();
    commit(box, path, "model.bin", "weights\n");
    box.must("land", "task");
    box.sh(meanwhile);
    expect(box.attempt("land", "--undo")).toMatchObject({ ok: true, warnings: [] });
    expect(box.sh("cat model.bin", path)).toBe("weights");
  });
});
