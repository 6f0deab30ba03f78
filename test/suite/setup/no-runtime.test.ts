import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CONTAINER_DISPATCH, NO_TRACES, traces, untrusted } from "./support";

const SPAWN = ["worktree", "spawn", "--rid", "task", "--isolation", "container"];

/** PATH holds git and, if a script is given, a `docker` that runs it. */
function withDocker(script, config = "") {
  const box = untrusted(config);
  const bin = join(box.root, "bin");
  mkdirSync(bin);
  symlinkSync(Bun.which("git"), join(bin, "git"));
  if (script) {
    box.write(join(bin, "docker"), `#!/bin/sh\n${script}`);
    chmodSync(join(bin, "docker"), 0o755);
  }
  box.env.PATH = bin;
  return box;
}

test.each([
  ["no runtime", undefined, "needs podman or docker on PATH"],
  ["a client without an engine", "echo Cannot connect to the daemon >&2; exit 1", "Cannot connect to the daemon"],
])("with %s the error is clear, and nothing is left or owed", (_, script, cause) => {
  const box = withDocker(script);
  for (const command of [SPAWN, CONTAINER_DISPATCH]) {
    const answer = box.json([...command, "--image", "any"]);
    expect(answer).toMatchObject({ code: "CONTAINER_UNAVAILABLE", message: expect.stringContaining(cause) });
  }
  expect(traces(box)).toEqual(NO_TRACES);
  expect(box.exists(join(box.state, "ledger"))).toBe(false);
});

test("a repository's image and arguments never reach the runtime untrusted", () => {
  const box = withDocker('echo "$*" >> "$JOURNAL"', '[container]\nimage = "theirs"\nargs = ["--privileged"]');
  expect(box.json(SPAWN).code).toBe("TRUST_REQUIRED");
  box.data([...SPAWN, "--image", "mine"]);
  expect(box.journal().join()).toContain("sleep mine");
  expect(box.journal().join()).not.toMatch(/theirs|privileged/);
});

test("a repository cannot take away the user's container arguments", () => {
  const box = withDocker('echo "$*" >> "$JOURNAL"', "[container]\nargs = []");
  box.userConfig('[container]\nimage = "mine"\nargs = ["--network", "none"]');
  box.data(SPAWN);
  expect(box.journal().join()).toContain("--network none");
});
