import { expect, test } from "bun:test";
import { readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { observed, session, wired } from "../sessions/client";
import { dispatchArgs, finalizeArgs } from "./support";

const REPORT = ".treeward/_runtime/s1/qa/requests/R-1.md";
const ARTIFACT = ["sub-agent", "artifact", "--rid", "R-1", "--role", "qa"];
const env = { TREEWARD_SESSION_ID: "s1" };

const spawn = (box, options = {}) => box.data(["worktree", "spawn", "--rid", "R-1"], options).lease.path;

function reportsIn(box) {
  const folder = join(box.repo, dirname(REPORT));
  return readdirSync(folder)
    .map((name) => box.read(join(folder, name)))
    .sort();
}

test("a report lands in the main checkout from anywhere in a tree, hidden from git", () => {
  const box = observed({ files: { "src/a.txt": "" } });
  const tree = spawn(box);
  const ways = [
    [[], tree],
    [[], join(tree, "src")],
    [["--project", join(tree, "src")], box.home],
  ];

  for (const [flags, cwd] of ways) {
    const answer = box.run([...ARTIFACT, ...flags], { cwd, env, stdin: "Findings é\r\n" });
    expect(answer).toMatchObject({ stdout: `${join(box.repo, REPORT)}\n`, exitCode: 0 });
  }

  expect(reportsIn(box)).toEqual(["Findings é\r\n"]);
  expect(box.exists(join(tree, ".treeward"))).toBe(false);
  expect(box.git("status", "--porcelain")).toBe("");
});

test("its copy survives git clean", () => {
  const box = observed();
  box.data(ARTIFACT, { env, stdin: "Findings" });

  box.git("clean", "-fdx");

  expect(box.read(join(box.state, "reports/s1/qa/requests/R-1.md"))).toBe("Findings");
});

test("a newer report takes the name, and none is lost, even to parallel writers", async () => {
  const box = observed();
  const texts = ["a", "b", "c", "d", "e"];

  await Promise.all(texts.map((stdin) => box.start(ARTIFACT, { env, stdin })));
  box.data(ARTIFACT, { env, stdin: "final" });

  expect(box.read(REPORT)).toBe("final");
  expect(reportsIn(box)).toEqual([...texts, "final"]);
});

test("an id cannot leave the folder, and an empty report is refused", () => {
  const box = observed();
  const store = (ids, stdin = "x") => {
    const flags = Object.entries({ session: "s1", role: "qa", rid: "R-1", ...ids }).map(
      ([key, id]) => `--${key}=${id}`,
    );
    return box.run(["sub-agent", "artifact", ...flags], { stdin });
  };

  for (const key of ["session", "role", "rid"]) {
    for (const id of ["..", "../../x", "a/../../x", join(box.root, "x"), "..\\x"]) {
      expect(store({ [key]: id })).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("would escape") });
    }
  }
  expect(store({}, "").exitCode).toBe(2);
  expect(box.exists(".treeward")).toBe(false);

  const paths = ["a/b", "a_b", "a\nb", "..."].map((rid) => store({ rid }).stdout.trim());
  expect(new Set(paths).size).toBe(4);
  for (const path of paths) expect(dirname(path)).toBe(join(box.repo, dirname(REPORT)));
});

test("with a dispatch's id it goes where that dispatch was told, from any session", () => {
  const box = observed();
  const { dispatchId } = box.data(dispatchArgs("R-1", "--role", "qa", "--isolation", "none"), { env });

  box.data([...ARTIFACT, "--dispatch-id", dispatchId, "--session", "s2"], { stdin: "Findings" });

  expect(box.read(REPORT)).toBe("Findings");
});

const REMOVALS = {
  release: (box, _claude, tree) => box.data(["worktree", "release", tree]),
  "a forced release": (box, _claude, tree) => box.data(["worktree", "release", tree, "--force"]),
  gc: (box, _claude, tree) => box.age(tree, 60) ?? box.data(["worktree", "gc"]),
  finalize: (box) => box.data(finalizeArgs("done", "R-1")),
  "the remove hook": (_box, claude, tree) => claude.send("WorktreeRemove", { worktree_path: tree }),
  "the session's end": (_box, claude) => claude.end(),
  "the prune of a husk": (box, _claude, tree) => box.sh(`rm ${tree}/.git && treeward worktree prune`),
};

test.each(Object.keys(REMOVALS))("what was written in the tree is carried out before %s, over nothing", async (way) => {
  const box = wired();
  const claude = session(box);
  box.data(dispatchArgs("R-1"), { env: claude.env });
  const tree = claude.idleAgent("a1");
  box.write(REPORT, "earlier");
  box.write(join(tree, REPORT), "from the tree");
  box.write(join(tree, ".treeward/_runtime/notes/deep/log.txt"), "log");

  REMOVALS[way](box, claude, tree);

  await box.onlyLeft();
  expect(box.read(REPORT)).toBe("earlier");
  expect(reportsIn(box)).toEqual(["earlier", "from the tree"]);
  expect(box.read(".treeward/_runtime/notes/deep/log.txt")).toBe("log");
});

test("a report is carried once however often its tree comes back, and links are not followed", () => {
  const box = observed();
  const tree = spawn(box);
  box.write(join(tree, REPORT), "from the tree");
  symlinkSync(box.home, join(tree, dirname(REPORT), "home"));

  for (const command of ["release", "restore", "release"]) box.data(["worktree", command, "R-1"]);

  expect(reportsIn(box)).toEqual(["from the tree"]);
});

test("a tree stays if its report has nowhere to go", () => {
  const box = observed();
  const tree = spawn(box);
  box.write(join(tree, REPORT), "from the tree");
  box.write(".treeward/_runtime", "a file where the folder should be");

  expect(box.run(["worktree", "release", tree]).exitCode).toBe(1);
  expect(box.read(join(tree, REPORT))).toBe("from the tree");
});

test("a bare repository keeps reports in its state folder", () => {
  const box = observed();
  const [bare, checkout] = ["bare.git", "checkout"].map((name) => join(box.root, name));
  box.git("clone", "--bare", ".", bare);
  box.git("-C", bare, "worktree", "add", checkout, "main");
  const tree = spawn(box, { cwd: checkout });
  box.write(join(tree, ".treeward/_runtime/notes.md"), "carried");

  const { path } = box.data(ARTIFACT, { cwd: tree, env, stdin: "Findings" });
  box.data(["worktree", "release", tree], { cwd: checkout });

  expect(path).toBe(join(bare, "treeward/reports/s1/qa/requests/R-1.md"));
  expect([path, join(bare, "treeward/reports/notes.md")].map(box.read)).toEqual(["Findings", "carried"]);
});
