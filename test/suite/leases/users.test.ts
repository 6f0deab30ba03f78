// Two users of one repository with core.sharedRepository. Becoming them takes root.

import { describe, expect, test } from "bun:test";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY, eventually } from "../../support/sandbox";
import { project } from "./support";

const TEAM = 61000;

function team() {
  const box = project();
  const binary = join(box.root, "treeward");
  copyFileSync(BINARY, binary);
  box.sh(`git config --global safe.directory '*'; git config core.sharedRepository group
    chgrp -R ${TEAM} ..; chmod -R g+rwX ..; find . -type d -exec chmod g+s {} +`);
  const as = (uid) => {
    const become = ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, `--groups=${TEAM}`];
    const argv = (args) => [...become, binary, "--json", "worktree", ...args];
    return Object.assign((...args) => box.exec(argv(args)).json, {
      sh: (script, cwd) => expect(box.exec([...become, "sh", "-ec", script], { cwd }).exitCode).toBe(0),
      start: (...args) => Bun.spawn(argv(args), { cwd: box.repo, env: box.env }).stdout.json(),
    });
  };
  return { box, one: as(61001), two: as(61002) };
}

describe.if(process.getuid() === 0)("users of a shared repository", () => {
  test("can each release the other's tree, and restore what the other saved", async () => {
    const { box, one, two } = team();
    const { path } = one("spawn", "--rid", "task").data.lease;
    one.sh("echo x > feature; git add feature; git commit -qm feature; echo work > draft", path);
    expect(two("release", "task", "--force").ok).toBe(true);
    await eventually(() =>
      expect(box.sh("ls -A trash ../../../app.worktrees | grep -vc : || true", box.state)).toBe("1"),
    );
    expect(one("restore", "task").ok).toBe(true);
    expect(box.sh("cat feature draft", path)).toBe("x\nwork");
    expect([two("spawn", "--rid", "next").ok, one("release", "next").ok]).toEqual([true, true]);
  });

  test("share the locks", async () => {
    const { box, one, two } = team();
    box.configure("[worktree]\nmax_active = 3");
    one("spawn", "--rid", "first");
    const spawns = await Promise.all(
      [one, two, one, two, two, two].map((user) => user.start("spawn", "--rid", "same")),
    );
    expect(spawns.map(({ code = "ok" }) => code).sort()).toEqual([...Array(4).fill("MAX_ACTIVE"), "ok", "ok"]);
  });

  test("cannot read in a rescue what they could not read in the tree", () => {
    const { box, one, two } = team();
    const { path } = one("spawn", "--rid", "task").data.lease;
    one.sh("echo secret > .env; chmod 600 .env; mkdir -m 700 out; echo secret > out/key; echo open > notes.log", path);
    one("release", "task");
    expect(box.sh("grep -lx secret history/files/*", box.state)).not.toBe("");
    two.sh("grep -qsx open *; ! grep -qsx secret *", join(box.state, "history/files"));
  });

  test("do not collect each other's trees, whose processes they cannot see", () => {
    const { one, two } = team();
    one("spawn", "--rid", "task", "--ttl", "1ms");
    expect([two("gc").data.done.length, one("gc").data.done.length]).toEqual([0, 1]);
  });
});

test("a shared repository leaves the user's own commands their umask", () => {
  const box = project({ settings: `[worktree]\nsetup = ['umask > "$HOME/umask"']` });
  box.git("config", "core.sharedRepository", "group");
  const script =
    'umask 077; "$0" worktree spawn --rid task >&2; cat "$HOME/umask"; "$0" worktree exec task -- sh -c umask';
  expect(box.exec(["sh", "-c", script, BINARY]).stdout).toBe("0077\n0077\n");
});
