import { expect, test } from "bun:test";
import { join } from "node:path";
import { project } from "./support";

const POEM = "one\ntwo\nthree\nfour\nfive\n";

function commit(box, checkout, path, content) {
  box.write(join(checkout, path), content);
  box.git("-C", checkout, "add", path);
  box.git("-C", checkout, "commit", "-qm", `Change ${path}`);
  return box.git("-C", checkout, "rev-parse", "HEAD");
}

test("an agent's step is in the log, and its undo keeps what came later", () => {
  const box = project();
  const tree = box.spawn("task");
  const step = (command, effect) => {
    expect(box.objection("Bash", { command }, { cwd: tree })).toBe("");
    effect();
  };
  box.write(join(tree, "src/main.txt"), "edited\n");
  box.write(join(tree, "src/notes é.md"), "draft\n");
  step("git checkout src && git clean -f", () => {
    box.git("-C", tree, "checkout", "src");
    box.git("-C", tree, "clean", "-f");
  });
  step("echo later > README.md", () => box.write(join(tree, "README.md"), "later\n"));

  const steps = () => box.data(["log", "task"]).entries.filter(({ kind }) => kind === "step");
  expect(steps()).toMatchObject([{ paths: ["README.md"] }, { paths: ["src/main.txt", "src/notes é.md"] }]);
  box.data(["undo", steps()[1].id]);
  const contents = ["src/main.txt", "src/notes é.md", "README.md"].map((path) => box.read(join(tree, path)));
  expect(contents).toEqual(["edited\n", "draft\n", "later\n"]);
  expect(steps().map(({ undone }) => undone)).toEqual([false, true]);
});

test("a landing that needs a merge is made beside the person's edit, and is undone", () => {
  const box = project({ files: { "README.md": "hello\n", "src/poem.txt": POEM } });
  const tree = box.spawn("task");
  const theirs = commit(box, tree, "src/poem.txt", POEM.replace("one", "ONE"));
  const ours = commit(box, box.repo, "src/poem.txt", POEM.replace("five", "FIVE"));
  box.write("README.md", "edited\n");

  box.data(["land", "task"]);
  expect(box.git("log", "-1", "--format=%P")).toBe(`${ours} ${theirs}`);
  expect(box.read("src/poem.txt")).toBe("ONE\ntwo\nthree\nfour\nFIVE\n");
  expect(box.git("status", "--short")).toBe("M README.md");
  expect(box.exists(tree)).toBe(false);

  box.data(["undo"]);
  expect([box.git("rev-parse", "HEAD"), box.git("-C", tree, "rev-parse", "HEAD")]).toEqual([ours, theirs]);
  expect(box.read("src/poem.txt")).toBe(POEM.replace("five", "FIVE"));
  expect(box.read("README.md")).toBe("edited\n");
  expect(box.git("status", "--short")).toBe("M README.md");
});

test.each(["merge", "rebase"])("a sync by %s takes uncommitted work along, and is undone", (strategy) => {
  const box = project({ files: { "README.md": "hello\n", "src/poem.txt": POEM } });
  const tree = box.spawn("task");
  const before = commit(box, tree, "feature.txt", "feature\n");
  box.write(join(tree, "README.md"), "staged\n");
  box.git("-C", tree, "add", "README.md");
  box.write(join(tree, "src/poem.txt"), POEM.replace("one", "ONE"));
  box.write(join(tree, "src/notes é.md"), "draft\n");
  const status = () => box.git("-C", tree, "status", "--short");
  const uncommitted = status();
  const target = commit(box, box.repo, "src/poem.txt", POEM.replace("five", "FIVE"));

  box.data(["sync", "task", "--strategy", strategy]);
  expect(box.git("-C", tree, "log", "-1", "--format=%P")).toBe(strategy === "merge" ? `${before} ${target}` : target);
  expect(box.read(join(tree, "src/poem.txt"))).toBe("ONE\ntwo\nthree\nfour\nFIVE\n");
  expect(status()).toBe(uncommitted);

  box.data(["undo"]);
  expect(box.git("-C", tree, "rev-parse", "HEAD")).toBe(before);
  expect(box.read(join(tree, "src/poem.txt"))).toBe(POEM.replace("one", "ONE"));
  expect(status()).toBe(uncommitted);
});
