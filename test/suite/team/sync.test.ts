import { describe, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { adding, editLine, workOn } from "../landing/support";
import { CRASHES, killAtGit, snapshot } from "../leases/support";
import { team } from "./support";

const STRATEGIES = ["merge", "rebase"];
const MIXED_WORK = `${editLine(10, "staged")}; git add lines.txt; ${editLine(15, "edited")}
  echo staged > README.md; git add README.md; echo edited >> README.md; echo new > new.txt; echo secret > x.log; rm src/app.py`;

describe("uncommitted work", () => {
  for (const strategy of STRATEGIES) {
    test(`comes along as it is in a ${strategy}, and an undo takes the sync back`, () => {
      const box = team();
      const lease = box.leaseWith("one");
      box.inTree(lease, MIXED_WORK);
      const state = () =>
        box.inTree(
          lease,
          "git status --porcelain --ignored; git diff -U0 | grep '^[+-]'; git diff --cached -U0 | grep '^[+-]'",
        );
      const times = () => ["README.md", "new.txt", "one.txt"].map((name) => statSync(join(lease.path, name)).mtimeMs);
      const before = { state: state(), times: times(), all: snapshot(box, lease.path) };
      box.matePushes(`${editLine(1, "theirs")}; echo mate > mate.txt`);

      const { synced } = box.must("sync", "one", "--strategy", strategy);
      const commit = box.tip("agent/one");
      expect(synced).toMatchObject([
        { leaseId: lease.leaseId, rid: "one", before: lease.tip, commit, paths: ["lines.txt", "mate.txt"] },
      ]);
      expect([state(), times(), box.git("stash", "list")]).toEqual([before.state, before.times, ""]);
      expect(box.read(join(lease.path, "lines.txt"))).toStartWith("theirs\n");
      expect(box.must("log").entries[0]).toMatchObject({ kind: "sync", rid: "one" });

      const after = snapshot(box, lease.path);
      box.must("prune");
      box.dropUnreachable();
      expect(box.must("undo").undone.kind).toBe("sync");
      expect(snapshot(box, lease.path)).toEqual(before.all);
      box.must("undo", box.must("log").entries[0].id);
      expect(snapshot(box, lease.path)).toEqual(after);
    });
  }

  test("that --with-changes has only lent does not become the lease's own", () => {
    const box = team();
    box.sh(`${editLine(10, "staged")}; git add lines.txt; ${editLine(20, "lent")}`);
    const lease = box.spawn("one", "--with-changes");
    box.matePushes(editLine(1, "theirs"));
    box.must("sync", "one");
    expect(box.inTree(lease, "grep -v line lines.txt")).toBe("theirs\nstaged\nlent");
    expect(box.attempt("release", "one").ok).toBe(true);
  });

  test("follows a renamed file", () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.inTree(lease, editLine(5, "mine"));
    box.matePushes("git mv lines.txt moved.txt");
    box.must("sync", "one");
    expect(box.inTree(lease, "git status --porcelain; grep mine moved.txt")).toBe("M moved.txt\nmine");
  });

  test("that renames a file takes the target's change to the new name", () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.inTree(lease, "git mv lines.txt moved.txt; echo mine >> moved.txt");
    const before = snapshot(box, lease.path);
    box.matePushes(editLine(1, "theirs"));
    box.must("sync", "one");
    expect(box.inTree(lease, "git status --porcelain; grep -v line moved.txt")).toBe(
      "RM lines.txt -> moved.txt\ntheirs\nmine",
    );
    box.must("undo");
    expect(snapshot(box, lease.path)).toEqual(before);
  });

  test("that the target has too comes back with an undo", () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.inTree(lease, editLine(5, "same"));
    const before = snapshot(box, lease.path);
    box.matePushes(editLine(5, "same"));
    box.must("sync", "one");
    expect(box.inTree(lease, "git status --porcelain")).toBe("");
    box.must("undo");
    expect(snapshot(box, lease.path)).toEqual(before);
  });

  test("of any kind is either refused untouched, or kept through a sync and its undo", () => {
    const paths = ["README.md", "src/app.py", "src", "new", "new/deep", "x.log", "caf\\351 \\n*"];
    const clear =
      'rm -rf -- "$p"; top=${p%%/*}; test -d "$top" -a ! -L "$top" || rm -f -- "$top"; mkdir -p "$(dirname "$p")"';
    const edits = (who, line) => {
      const changes = [
        `${clear}; echo ${who} > "$p"`,
        `${clear}; ln -s ${who} "$p"`,
        'rm -rf -- "$p"',
        editLine(line, who),
      ];
      const step = fc.tuple(fc.constantFrom(...paths), fc.constantFrom(...changes), fc.constantFrom(":", "git add -A"));
      return fc
        .array(step, { minLength: 1, maxLength: 3 })
        .map((steps) => steps.map(([path, change, then]) => `p=$(printf '${path}'); ${change}; ${then}`).join("\n"));
    };
    const outcomes = new Set();
    const property = fc.property(
      edits("theirs", 1),
      edits("mine", 20),
      fc.constantFrom(...STRATEGIES),
      (theirs, mine, strategy) => {
        const box = team();
        const lease = box.leaseWith("one");
        box.matePushes(`${theirs}\ntouch marker; git add -Af`);
        box.inTree(lease, mine);
        const look = () => {
          const { files, git } = snapshot(box, lease.path);
          // Git keeps no empty folder.
          return {
            git,
            files: Object.entries(files)
              .filter(([, content]) => !content.startsWith("40"))
              .sort(),
          };
        };
        const mineIn = ({ files }) => files.flatMap(([path, content]) => (content.includes("mine") ? path : []));
        const before = look();
        const { code = "synced" } = box.attempt("sync", "one", "--strategy", strategy);
        outcomes.add(code);
        if (code === "synced") {
          expect(mineIn(look()).length).toBe(mineIn(before).length);
          expect(box.row("one").behind).toBe(0);
          box.must("undo");
        }
        expect(look()).toEqual(before);
      },
    );
    fc.assert(property, { seed: 28, numRuns: 25 });
    expect([...outcomes].sort()).toEqual(["CONFLICT", "TARGET_DIRTY", "synced"]);
  });
});

describe("a conflict changes nothing, and the advice leads to it", () => {
  for (const strategy of STRATEGIES) {
    for (const [where, script] of [
      ["commits", `${editLine(1, "ours")}; git commit -qam Ours; echo edited > README.md`],
      ["uncommitted work", editLine(1, "ours")],
    ]) {
      test(`in ${where}, by ${strategy}`, () => {
        const box = team();
        const lease = box.leaseWith("one");
        box.leaseWith("other");
        box.inTree(lease, script);
        box.matePushes(editLine(1, "theirs"));
        const before = snapshot(box, lease.path);
        const { code, data, nextActions } = box.attempt("sync", "--all", "--strategy", strategy);
        expect([code, data]).toMatchObject([
          "CONFLICT",
          { synced: [{ rid: "other" }], failed: [{ rid: "one", paths: ["lines.txt"] }] },
        ]);
        expect(snapshot(box, lease.path)).toEqual(before);
        box.exec(["bash", "-ec", nextActions.join("\n")]);
        expect(box.inTree(lease, "git status --porcelain | grep lines")).toBe("UU lines.txt");
      });
    }
  }

  test("past a reviewer's commit, with no loss of a staged version or an ignored file", () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.must("push", "one");
    box.matePushes("touch reviewed.txt", "agent/one");
    box.matePushes(`${editLine(1, "theirs")}; echo theirs > x.log; git add -f x.log`);
    box.inTree(lease, `${editLine(1, "ours")}; echo mine > x.log`);
    box.inTree(lease, "echo staged > README.md; git add README.md; echo edited > README.md");
    box.exec(["bash", "-ec", box.attempt("sync", "one").nextActions.join("\n")]);
    expect(box.inTree(lease, "git status --porcelain | grep lines; cat x.log.mine; git show HEAD~2:README.md")).toBe(
      "UU lines.txt\nmine\nstaged",
    );
  });

  for (const [what, script] of [
    ["an ignored file", "echo mine > x.log"],
    ["an edit that git is told to overlook", "git update-index --assume-unchanged README.md; echo mine > README.md"],
  ]) {
    test(`${what} is set aside`, () => {
      const box = team();
      const lease = box.leaseWith("one");
      box.inTree(lease, script);
      box.matePushes("echo theirs | tee x.log > README.md; git add -f x.log");
      const { code, nextActions } = box.attempt("sync", "one");
      expect(code).toBe("TARGET_DIRTY");
      box.follow(nextActions);
      expect(box.inTree(lease, "cat README.md x.log *.mine")).toBe("theirs\ntheirs\nmine");
    });
  }
});

test("the strategy is the flag's, then the configuration's, then git's own", () => {
  const box = team();
  box.leaseWith("one");
  box.matePushes("echo mate > mate.txt");
  const strategyOf = (...flags) => {
    box.must("sync", "one", ...flags);
    const merges = box.git("rev-list", "--merges", "agent/one");
    box.must("undo");
    return merges ? "merge" : "rebase";
  };
  expect(strategyOf()).toBe("merge");
  box.git("config", "pull.rebase", "true");
  expect(strategyOf()).toBe("rebase");
  box.configure('[sync]\nstrategy = "merge"');
  expect([strategyOf(), strategyOf("--strategy", "rebase")]).toEqual(["merge", "rebase"]);
});

for (const [pull, merge] of [
  ["only", "false"],
  ["true", "only"],
  ["false", "true"],
]) {
  test(`pull.ff=${pull} overrules merge.ff=${merge}, as in a pull`, () => {
    const box = team();
    box.spawn("one");
    box.leaseWith("busy");
    box.sh(`git config pull.ff ${pull}; git config merge.ff ${merge}`);
    box.matePushes("touch mate.txt");
    box.must("sync", "--all");
    box.git("pull", "-q", "--no-edit", "--no-rebase");
    const parentsOf = (branch) => box.git("log", "-1", "--format=%P", branch);
    expect([parentsOf("agent/one"), workOn(box, "agent/busy")]).toEqual([parentsOf("main"), ["busy", "mate"]]);
  });
}

test("where merge.ff forbids a merge commit, the advice rebases", () => {
  const box = team();
  box.leaseWith("one");
  box.git("config", "merge.ff", "only");
  box.matePushes("touch mate.txt");
  box.follow(box.attempt("sync", "one").nextActions);
  expect(box.subjects("origin/main..agent/one")).toEqual(["Work of one"]);
});

test("a dry run changes no lease, and --all leaves out what was opened to look at", () => {
  const box = team();
  const lease = box.leaseWith("one");
  box.sh(`git switch -qc side; ${adding("side")}; git tag old; git switch -q main`);
  box.spawn("look", "--base", "old");
  box.spawn("loose", "--detach");
  box.matePushes("echo mate > mate.txt");
  const before = snapshot(box, lease.path);
  expect(box.must("sync", "--all", "--dry-run")).toMatchObject({
    synced: [{ rid: "one" }],
    skipped: [{ rid: "look" }, { rid: "loose" }],
  });
  expect(snapshot(box, lease.path)).toEqual(before);
});

test("a kept branch gets its tree back by the advice", () => {
  const box = team();
  box.leaseWith("one");
  box.must("release", "one");
  box.matePushes("echo mate > mate.txt");
  box.follow(box.attempt("sync", "agent/one").nextActions);
  expect(workOn(box, "agent/one")).toEqual(["mate", "one"]);
});

describe("a submodule", () => {
  const BUMP = "git -C sub commit -q --allow-empty -m Two; git -C sub push -q origin HEAD:next";
  const withSubmodule = () => {
    const box = team();
    box.sh(`git config --global protocol.file.allow always; git clone -q --bare . ~/sub.git
      git config --global user.name Mate; git config --global user.email mate@example.com`);
    const lease = box.spawn("one");
    box.matePushes("git submodule add -q ~/sub.git sub");
    box.must("sync", "one");
    return { box, lease, head: () => box.inTree(lease, "git -C sub log -1 --format=%s; git status --porcelain") };
  };

  test("is set up when it arrives, and follows a sync and its undo", () => {
    const { box, lease, head } = withSubmodule();
    expect(box.inTree(lease, "cat sub/README.md")).toBe("hello");
    box.matePushes(BUMP);
    box.must("sync", "one");
    expect(head()).toBe("Two");
    box.must("undo");
    expect(head()).toBe("init");
    expect(box.must("release", "one").saved).toEqual([]);
  });

  test("stays on a commit of its own", () => {
    const { box, lease, head } = withSubmodule();
    box.inTree(lease, "git -C sub commit -q --allow-empty -m Mine");
    box.matePushes(BUMP);
    expect(box.attempt("sync", "one").warnings.join()).toContain("sub did not follow");
    expect(head()).toBe("Mine\n M sub");
  });
});

describe("stacks", () => {
  for (const strategy of STRATEGIES) {
    test(`go bottom first in a ${strategy}, and the upper lease outlives a squash of the lower`, () => {
      const box = team();
      const low = box.leaseWith("low", "echo 1 > f.txt");
      box.inTree(low, "echo 2 > f.txt; git commit -qam Two");
      box.leaseWith("top", "echo 3 > f.txt", "--from", "low");
      box.must("push", "low");
      box.matePushes("echo mate > mate.txt");
      const own = (range) => box.git("log", "--no-merges", "--format=%s", range);
      box.must("sync", "top", "low", "--strategy", strategy);
      expect([own("agent/low..agent/top"), workOn(box, "agent/top")]).toEqual(["Work of top", ["f", "mate"]]);

      box.must("push", "low");
      box.squashOnOrigin("agent/low");
      expect(box.must("sync", "--all", "--strategy", strategy).skipped).toMatchObject([
        { rid: "low", reason: "has been merged" },
      ]);
      expect(box.git("log", "--format=%s", "origin/main..agent/top")).toBe("Work of top");
      expect(box.row("top")).toMatchObject({ target: "main", ahead: 1, behind: 0 });
    });
  }

  test("a conflict at the bottom holds the rest back", () => {
    const box = team();
    box.leaseWith("low", editLine(1, "ours"));
    box.leaseWith("top", undefined, "--from", "low");
    box.matePushes(editLine(1, "theirs"));
    expect(box.attempt("sync", "--all").data.failed[1].message).toContain("is stacked on");
  });
});

for (const strategy of STRATEGIES) {
  test(`what a ${strategy} only took in does not land once its target has let go of it`, () => {
    const box = team();
    box.leaseWith("first");
    box.leaseWith("second");
    box.land("first");
    box.must("sync", "second", "--strategy", strategy);
    box.land("--undo");
    box.land("second");
    expect(workOn(box)).toEqual(["second"]);
  });
}

describe("an undo", () => {
  const synced = () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.matePushes(editLine(1, "theirs"));
    box.must("sync", "one");
    return { box, lease, id: box.must("log").entries[0].id };
  };

  test("keeps later edits", () => {
    const { box, lease } = synced();
    box.inTree(lease, editLine(20, "later"));
    box.must("undo");
    expect([box.tip("agent/one"), box.inTree(lease, "git diff -U0 | tail -n 2")]).toEqual([
      lease.tip,
      "-line 20\n+later",
    ]);
  });

  for (const [what, script] of Object.entries({
    "a later commit": adding("later"),
    "an edit of what the sync brought": "sed -i.bak s/theirs/ours/ lines.txt",
    "a push": "git push -q origin HEAD",
  })) {
    test(`is refused after ${what}`, () => {
      const { box, lease, id } = synced();
      box.inTree(lease, script);
      const before = snapshot(box, lease.path);
      expect(box.attempt("undo", id).message).toContain("takes nothing that came later");
      expect(snapshot(box, lease.path)).toEqual(before);
    });
  }
});

describe("prepare", () => {
  const PREPARE = 'mkdir -p out; sed 1q lines.txt > out/first; ls src > out/list; echo run >> "$HOME/prepared"';
  for (const spares of [0, 1]) {
    test(`runs again only for what it read, in a ${spares ? "claimed" : "cold"} tree`, () => {
      const box = team({ settings: `[worktree]\nspares = ${spares}\nprepare = ['''${PREPARE}''']` });
      if (spares) box.must("warm");
      const lease = box.leaseWith("one");
      const isPreparedAfter = (script) => {
        box.matePushes(script);
        return box.must("sync", "one").synced[0].prepared;
      };
      expect(isPreparedAfter("echo more >> README.md")).toBe(false);
      expect(isPreparedAfter("touch src/new.py")).toBe(true);
      expect(isPreparedAfter("echo more >> README.md")).toBe(false);
      expect(isPreparedAfter(editLine(1, "theirs"))).toBe(true);
      expect(box.inTree(lease, "cat out/first out/list")).toBe("theirs\napp.py\nnew.py");
      box.must("undo");
      expect(box.inTree(lease, "cat out/first")).toBe("line 1");
      expect(box.row("one").state).toBe("ready");
    });
  }

  test("does not take an edit that is made while it runs for its own doing", () => {
    const prepare = 'cat README.md; test ! -e "$HOME/editing" || echo mine >> env.log';
    const box = team({ settings: `[worktree]\nprepare = ['${prepare}']` });
    box.sh("echo given > env.log; echo env.log > .worktreeinclude");
    const lease = box.spawn("one");
    box.matePushes("echo more >> README.md; touch ~/editing");
    box.must("sync", "one");
    box.must("release", "one");
    box.sh("rm ~/editing; treeward restore one");
    expect(box.inTree(lease, "cat env.log")).toBe("given\nmine");
  });

  test("makes its change to a lock file anew, which is no conflict and nobody's work", () => {
    const box = team({ settings: `[worktree]\nprepare = ['echo local >> deps.lock']` });
    box.matePushes("echo one > deps.lock");
    box.git("pull", "-q");
    const lease = box.spawn("one");
    for (const version of ["two", "three"]) {
      box.matePushes(`echo ${version} > deps.lock`);
      box.must("sync", "one");
      expect(box.inTree(lease, "cat deps.lock")).toBe(`${version}\nlocal`);
    }
    box.must("undo");
    expect(box.inTree(lease, "cat deps.lock")).toStartWith("two\nlocal");
    expect(box.attempt("release", "one").ok).toBe(true);
  });

  test("that fails leaves the sync standing, and setup finishes it", () => {
    const box = team({ settings: `[worktree]\nprepare = ['test ! -e "$HOME/broken" && cp README.md copy.log']` });
    const lease = box.leaseWith("one");
    box.matePushes("echo theirs > README.md; touch ~/broken");
    const { warnings, data } = box.attempt("sync", "one");
    expect([warnings.join(), data.synced[0].prepared]).toEqual([expect.stringContaining("treeward setup one"), false]);
    expect(box.inTree(lease, "rm ~/broken; treeward setup >/dev/null; cat copy.log")).toBe("theirs");
  });
});

for (const when of Object.keys(CRASHES)) {
  test(`a kill ${when} any git leaves a tree that prune makes whole`, () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.inTree(lease, MIXED_WORK);
    box.matePushes(`${editLine(1, "theirs")}; echo mate > mate.txt`);
    const look = () => {
      const { files, git } = snapshot(box, lease.path);
      return { files, git: git.filter((line) => !line.startsWith("# branch.oid")) };
    };
    const before = look();
    box.must("sync", "one");
    const after = look();
    box.must("undo");

    const seen = new Set();
    // Every third, and the other test the ones between, to save time.
    for (let step = when === "before" ? 2 : 3; killAtGit(box, ["sync", "one", "--no-fetch"], step, when); step += 3) {
      box.must("prune");
      const hasMoved = box.tip("agent/one") !== lease.tip;
      seen.add(hasMoved);
      expect(look()).toEqual(hasMoved ? after : before);
      if (hasMoved) box.must("undo");
    }
    expect([...seen]).toEqual([false, true]);
  });
}
