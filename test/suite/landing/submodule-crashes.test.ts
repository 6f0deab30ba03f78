// A landing or a sync that is stopped while its submodules follow.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { gitShim } from "../leases/support";
import { landing } from "./support";

/** `sub` holds `inner`. The two have a newer commit, which `BUMP` takes. */
function withSubmodules({ isAdded = true } = {}) {
  const box = landing();
  box.sh(`cd ..; git init -q inner; git init -q sub
    (cd inner; echo 1 > deep; git add -A; git commit -qm One)
    (cd sub; for name in a b c; do echo 1 > $name; done; git submodule -q add ../inner; git add -A; git commit -qm One)`);
  if (isAdded) box.commitIn(box.repo, ADD);
  const lease = box.spawn("one");
  box.sh(`cd ../inner; echo 2 > deep; git commit -qam Two
    cd ../sub; for name in a b c; do echo 2 > $name; done; git submodule -q update --remote; git commit -qam Two`);
  return { box, lease };
}
const ADD = 'git submodule -q add "$HOME/../sub"; git submodule -q update --init --recursive';
const BUMP = "git submodule -q update --remote; git -C sub submodule -q update";

function expectFollowed(box, tree) {
  expect(box.sh("git status --porcelain; cat sub/a sub/b sub/c sub/inner/deep", tree)).toBe("2\n2\n2\n2");
  expect(box.sh("find .git -name trash -prune -o '(' -name '*.lock' -o -name 'index.treeward*' ')' -print")).toBe("");
}

/** Runs treeward, and `stop` once, as git is about to write the file `name` of a submodule. `$pid` is treeward's. */
function stopAtFile(box, name, stop, command) {
  box.write(join(box.home, ".config/git/attributes"), `${name} filter=stop\n`);
  box.git(
    "config",
    "--global",
    "filter.stop.smudge",
    `if mkdir ~/stopped; then pid=$(cat ~/pid); ${stop}; fi 2>&-; cat`,
  );
  const result = box.exec(["sh", "-c", `echo $$ > ~/pid; exec treeward ${command}`]);
  expect(box.exists(join(box.home, "stopped"))).toBe(true);
  return result;
}
const KILL_ALL = "kill -9 $pid 0";

const SCENES = {
  "a sync"() {
    const { box, lease } = withSubmodules();
    box.commitIn(box.repo, BUMP);
    return { box, tree: lease.path, command: "sync one" };
  },
  "a sync that brings a new submodule"() {
    const { box, lease } = withSubmodules({ isAdded: false });
    box.commitIn(box.repo, ADD);
    return { box, tree: lease.path, command: "sync one" };
  },
  "a landing"() {
    const { box, lease } = withSubmodules();
    box.commitIn(lease.path, BUMP);
    return { box, tree: box.repo, command: "land one --keep" };
  },
};

test("undo does not pass over a sync that was killed", () => {
  const { box, tree, command } = SCENES["a sync"]();
  const before = box.sh("git rev-parse HEAD", tree);
  stopAtFile(box, "b", KILL_ALL, command);
  const refusal = { code: "NOTHING_TO_UNDO", nextActions: ["treeward prune"] };
  expect(box.attempt("undo")).toMatchObject(refusal);

  // A later operation can be undone, and does not hide the killed one.
  const later = box.spawn("later");
  box.data(["undo"]);
  expect(box.exists(later.path)).toBe(false);
  expect(box.attempt("undo")).toMatchObject(refusal);
  box.must("prune");
  box.data(["undo"]);
  expect(box.sh("git rev-parse HEAD; cat sub/b", tree)).toBe(`${before}\n1`);
});

describe.each(Object.keys(SCENES))("prune finishes %s", (scene) => {
  test.each([
    ["with its git, halfway through a submodule's files", "b", KILL_ALL],
    ["with its git, in a nested submodule", "deep", KILL_ALL],
    ["alone, while its git goes on", "b", "kill -9 $pid; sleep 1"],
  ])("that was killed %s", (_, name, stop) => {
    const { box, tree, command } = SCENES[scene]();
    stopAtFile(box, name, stop, command);
    box.must("prune");
    expectFollowed(box, tree);
  });

  test("that was killed before any submodule had begun", () => {
    const { box, tree, command } = SCENES[scene]();
    const env = gitShim(box, 'case "$PWD $*" in */sub\\ fetch*|*"submodule update"*) kill -9 $PPID; exit 1;; esac');
    expect(box.run(command.split(" "), { env }).exitCode).not.toBe(0);
    box.must("prune");
    expectFollowed(box, tree);
  });

  test("and keeps an edit that was made since the kill", () => {
    const { box, tree, command } = SCENES[scene]();
    stopAtFile(box, "b", KILL_ALL, command);
    box.write(join(tree, "sub/c"), "mine\n");
    box.must("prune");
    expect(box.sh("git status --porcelain; cat a b c", join(tree, "sub"))).toBe("M c\n2\n2\nmine");
  });
});

test("prune finishes a sync that was killed while it cloned a submodule", () => {
  const { box, tree } = SCENES["a sync that brings a new submodule"]();
  box.write(join(box.home, "hook"), 'mkdir ~/stopped || exec "$@"; kill -9 $(cat ~/pid) 0');
  box.sh(`git config --global uploadpack.packObjectsHook 'sh ~/hook'
    git config submodule.sub.url "file://$HOME/../sub"`);
  box.exec(["sh", "-c", "echo $$ > ~/pid; exec treeward sync one"]);
  expect([box.exists(join(tree, "sub/.git")), box.exists(join(tree, "sub/a"))]).toEqual([true, false]);
  box.must("prune");
  expectFollowed(box, tree);
});

test("Ctrl-C leaves a submodule whole, and the advice brings it along", () => {
  const { box, tree, command } = SCENES["a sync"]();
  const { warnings } = stopAtFile(box, "b", "kill -INT $pid; sleep 60", `--json ${command}`).json;
  expect(box.sh("git status --porcelain; cat a b c", join(tree, "sub"))).toBe("1\n1\n1");
  box.sh(warnings.join().split("To bring it along: ")[1]);
  expectFollowed(box, tree);
});

test("one Ctrl-C ends the wait for a submodule's remote", () => {
  const { box, tree, command } = SCENES["a sync"]();
  box.write(join(box.home, "hook"), 'mkdir ~/stopped || exec "$@"; kill -INT $(cat ~/pid); sleep 60');
  box.git("config", "--global", "uploadpack.packObjectsHook", "sh ~/hook");
  const { warnings } = box.exec(["sh", "-c", `echo $$ > ~/pid; exec treeward --json ${command}`]).json;
  expect(warnings.join()).toContain("interrupted");
  box.sh(warnings.join().split("To bring it along: ")[1]);
  expectFollowed(box, tree);
});

test("a new submodule whose files were being written at Ctrl-C is finished", () => {
  const { box, tree, command } = SCENES["a sync that brings a new submodule"]();
  stopAtFile(box, "b", "kill -INT $pid; sleep 60", command);
  expectFollowed(box, tree);
});

test("a submodule that is new to several leases is set up in each", () => {
  const { box, lease } = withSubmodules({ isAdded: false });
  const leases = [lease, box.spawn("two"), box.spawn("three")];
  box.commitIn(box.repo, `${ADD}; git config --remove-section submodule.sub`);
  box.must("sync", "--all");
  for (const { path } of leases) expectFollowed(box, path);
});
