// What is saved before an edit tool's call, on each client, and for agents that work at once.

import { describe, expect, test } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { eventually } from "../../support/sandbox";
import { readAnswer } from "../gate/support";
import { gitShim } from "../leases/support";
import { everything, guarded, LINES, RUIN, WORK } from "./support";

const PATCH = "*** Begin Patch\n*** Delete File: .env\n*** End Patch\n";
const tool = (tool_name, tool_input) => ({ session_id: "s1", hook_event_name: "PreToolUse", tool_name, tool_input });
const ofCopilot = (toolName, toolArgs) => ({ sessionId: "s1", toolName, toolArgs });
const ofOpenCode = (tool, args) => ({ sessions: ["s1"], tool, args });
const command = "sh tidy";

test.each([
  ["claude-code", tool("Bash", { command }), tool("Write", { file_path: ".env", content: "" })],
  ["codex", tool("Bash", { command }), tool("apply_patch", { command: PATCH })],
  ["gemini", tool("run_shell_command", { command }), tool("write_file", { file_path: ".env", content: "" })],
  ["copilot", ofCopilot("bash", { command }), ofCopilot("create", { path: ".env", file_text: "" })],
  ["opencode", ofOpenCode("bash", { command }), ofOpenCode("write", { filePath: ".env", content: "" })],
])("%s: a shell line and an edit tool are both saved for, in silence", (agent, ...payloads) => {
  const box = guarded();
  for (const [place, payload] of payloads.entries()) {
    box.write(".env", `TOKEN=${place}`);
    const stdin = { cwd: box.repo, directory: box.repo, ...payload };
    const silence = { stdout: "", stderr: "", exitCode: 0 };
    expect(box.run(["gate", "enforce", "--agent", agent], { stdin })).toMatchObject(silence);
    box.write(".env", "COLOUR=red");
    box.rewind();
    expect(box.read(".env")).toBe(`TOKEN=${place}`);
  }
});

test("so is a skill's inline shell, through the installed hook", () => {
  const box = guarded();
  box.data(["hooks", "install"]);
  const [{ hooks }] = JSON.parse(box.read(".claude/settings.local.json")).hooks.PreSkillShellCommand;
  box.write("draft", "precious");
  const stdin = box.payload(command, { hook_event_name: "PreSkillShellCommand" });
  expect(box.exec(["sh", "-c", hooks[0].command], { stdin })).toMatchObject({ stdout: "", exitCode: 0 });
  box.sh("rm draft");
  expect(box.rewind()).toMatchObject({ step: { summary: command }, restored: ["draft"] });
});

test("a checkpoint, a review, --with-changes and a rescue all see an edit that assume-unchanged hides", () => {
  const box = guarded();
  const { path } = box.spawn();
  box.sh("git update-index --assume-unchanged README.md; echo hidden > README.md", path);
  expect(box.must("checkpoint", "task").checkpoint.files).toEqual(["README.md"]);
  expect(box.run(["diff", "task"]).stdout).toContain("+hidden");
  const copy = box.data(["spawn", "--rid", "copy", "--with-changes"], { cwd: path }).lease.path;
  box.must("discard", "task");
  box.must("restore", "task");
  expect(box.texts(join(copy, "README.md"), join(path, "README.md"))).toEqual(["hidden", "hidden"]);
});

test.each(["sed -i 1d", "perl -ni -e 'print unless /precious/'", "install README.md"])(
  "a large ignored file is saved before `%s` rewrites it",
  (start) => {
    const box = guarded();
    box.sh("mkdir out; { echo precious; seq 300000; } > out/rows.csv");
    box.agentRuns(`${start} out/rows.csv`);
    expect(box.read("out/rows.csv")).not.toStartWith("precious");
    box.rewind(box.repo, "--path", "out/rows.csv");
    expect(box.read("out/rows.csv")).toStartWith("precious");
  },
);

describe("a script's damage comes back", () => {
  test("in a nested repository, whose git is not run", () => {
    const box = guarded();
    box.sh(`git init -q web; git -C web config core.fsmonitor 'touch ../ran; false'; echo precious > web/page.ts
      mkdir web/node_modules; echo built > web/node_modules/lib.js; echo 'rm -r page.ts node_modules' > tidy`);
    box.agentRuns("cd web && sh ../tidy");
    box.rewind();
    expect(box.texts("web/page.ts", "web/node_modules/lib.js", "ran")).toEqual(["precious", null, null]);
  });

  test("at the top of an ignored folder that is too full to save", () => {
    const box = guarded();
    box.sh(`mkdir -p out/frames; (cd out/frames; seq 10001 | xargs touch); echo precious > out/notes.md
      echo 'rm out/notes.md' > tidy`);
    box.agentRuns("sh tidy");
    expect(box.rewind().restored).toEqual(["out/notes.md"]);
    expect(box.texts("out/notes.md")).toEqual(["precious"]);
  });
});

describe("an edit tool", () => {
  test("keeps its copy if another call's snapshot overtakes it", () => {
    const box = guarded();
    box.sh("mkdir out; { echo precious; seq 300000; } > out/rows.csv");
    box.agentWrites("out/rows.csv", "gone");
    // As if the copy were still being made.
    box.sh("mv .git/treeward/history/edits ../edits");
    box.agentRuns("touch other", box.repo, { session_id: "s2" });
    box.sh("mv ../edits .git/treeward/history/edits");
    box.rewind(box.repo, "--path", "out/rows.csv");
    expect(box.read("out/rows.csv")).toStartWith("precious");
  });

  test("is logged once if a kill leaves its copy behind", () => {
    const box = guarded();
    box.agentWrites("README.md", "new");
    box.sh("cp -a .git/treeward/history/edits ../edits");
    box.must("checkpoint");
    box.sh("cp -a ../edits .git/treeward/history");
    box.must("checkpoint");
    expect(box.log().map(({ summary }) => summary)).toEqual(["Edited README.md"]);
  });

  test("starts no git", () => {
    const box = guarded();
    box.agentWrites("README.md", "replaced", { env: gitShim(box, 'echo "$@" >> "$HOME/gits"') });
    expect(box.exists(join(box.home, "gits"))).toBe(false);
    expect(box.log()).toMatchObject([{ summary: "Edited README.md", paths: ["README.md"] }]);
  });

  test("makes a step of each of several calls in a row, which can be undone alone", () => {
    const box = guarded({ files: { text: LINES } });
    box.write("draft", "the person's");
    box.agentWrites("text", `first\n${LINES}`);
    box.agentWrites("new/file", "new");
    box.agentWrites("text", `first\n${LINES}last\n`);
    const [third, second, first, ...rest] = box.log();
    expect([first.paths, second.paths, third.paths, rest]).toEqual([["text"], ["new/file"], ["text"], []]);

    box.undo(first.id);
    expect(box.read("text")).toBe(`${LINES}last\n`);
    box.undo(second.id);
    box.undo(third.id);
    expect([box.git("status", "--short"), box.exists("new")]).toEqual(["?? draft", false]);
  });

  test("leaves each earlier state to rewind --to", () => {
    const box = guarded();
    box.sh(WORK);
    box.agentRuns("git add draft.txt");
    const states = ["README.md", "src/util.py", "fresh", "README.md"].map((path, place) => {
      const state = everything(box, box.repo);
      box.agentWrites(path, `version ${place}`);
      return state;
    });
    const edits = box.checkpoints().filter(({ reason }) => reason.startsWith("Edited"));
    expect(edits).toHaveLength(4);
    for (const [place, { number }] of edits.entries()) {
      box.must("rewind", "--to", `${number}`);
      expect(everything(box, box.repo)).toEqual(states[place]);
    }
  });

  test("that changes nothing makes no step", () => {
    const box = guarded();
    box.agentWrites("README.md", "hello\n");
    expect(box.log()).toEqual([]);
  });

  test("does not get the blame for what the line before it did", () => {
    const box = guarded();
    box.sh("echo precious | tee draft README.md");
    box.agentRuns("git checkout .; rm draft");
    box.agentWrites("other", "new");
    expect(box.log().map(({ paths }) => paths)).toEqual([["other"], ["README.md", "draft"]]);
    box.rewind();
    expect(box.texts("draft", "README.md", "other")).toEqual(["precious", "precious", "new"]);
  });

  test.each(["node_modules/lib/index.js", "trace.log"])("has its file saved even if that is %s", (path) => {
    const box = guarded();
    const precious = "precious\n".repeat(150_000);
    box.write(path, precious);
    box.agentWrites(path, "replaced");
    box.rewind();
    expect(box.read(path) === precious).toBe(true);
  });

  test("has the file saved that a link leads to, in whichever checkout", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.sh(`echo TOKEN=mine > .env; ln -s "$PWD/.env" ${path}/.env`);
    box.agentWrites(join(path, ".env"), "COLOUR=red", { cwd: path });
    box.rewind();
    expect(box.read(".env")).toBe("TOKEN=mine\n");
  });
});

const newGit = process.env.TREEWARD_TEST_NEW_GIT;

function withReftable(box) {
  box.env.PATH = dirname(newGit) + delimiter + box.env.PATH;
  box.sh("git refs migrate --ref-format=reftable");
}

describe("agents that work at once", () => {
  test.each(["files", ...(newGit ? ["reftable"] : [])])("do not fail each other's snapshots, with %s", async (refs) => {
    const box = guarded();
    if (refs === "reftable") withReftable(box);
    const trees = [box.repo, ...["a", "b", "c"].map((rid) => box.spawn(rid).path)];
    for (const tree of trees) box.sh(`${WORK}; pwd > own; git add own`, tree);
    const before = trees.map((tree) => everything(box, tree));
    const calls = [...trees, ...trees].map((cwd, place) =>
      box.start(["gate", "enforce"], { stdin: box.payload(RUIN, { cwd, session_id: `s${place}` }) }),
    );
    expect((await Promise.all(calls)).map((answer) => readAnswer(answer).verdict)).toEqual(Array(8).fill("pass"));
    for (const tree of trees) box.sh(RUIN, tree);
    box.dropUnreachable();
    await Promise.all(trees.map((cwd) => box.start(["rewind"], { cwd })));
    expect(trees.map((tree) => everything(box, tree))).toEqual(before);
  });

  test.if(Boolean(newGit))("wait for another git's update of a reftable", async () => {
    const box = guarded();
    withReftable(box);
    box.write("README.md", "precious");
    box.write(".git/hooks/reference-transaction", '#!/bin/sh\n[ "$1" != prepared ] || { touch ../held; sleep 1; }\n');
    box.sh("chmod +x .git/hooks/reference-transaction");
    const other = Bun.spawn([newGit, "branch", "other"], { cwd: box.repo, env: box.env });
    await eventually(() => expect(box.exists("../held")).toBe(true));
    box.agentRuns("git checkout-index -f README.md");
    await other.exited;
    box.rewind();
    expect(box.read("README.md")).toBe("precious");
  });

  test("in one checkout save what was written while they waited for each other", async () => {
    const box = guarded();
    const start = (session_id, script) =>
      box.start(["gate", "enforce"], { stdin: box.payload(command, { session_id }), env: gitShim(box, script) });
    box.sh("echo new > staged; git add staged");
    // Pinning the staged file is done while the checkout is held.
    const hold = `touch ${box.root}/held; until [ -e ${box.root}/go ]; do sleep 0.02; done`;
    const first = start("s1", `case "$*" in *update-ref*) ${hold};; esac`);
    await eventually(() => expect(box.exists("../held")).toBe(true));
    const second = start("s2", `case "$*" in *" status "*) git "$@"; touch ${box.root}/looked; exit;; esac`);
    await eventually(() => expect(box.exists("../looked")).toBe(true));
    box.write("draft", "precious");
    box.sh("sleep 0.25; touch ../go");
    await Promise.all([first, second]);
    box.sh("rm draft");
    box.rewind();
    expect(box.read("draft")).toBe("precious");
  });

  test("in one checkout do not cost each other a branch", () => {
    const box = guarded();
    const tip = box.sh("git commit-tree -m only-here HEAD^{tree} | tee ../tip; git branch topic $(cat ../tip)");
    expect(box.gate("git branch -D topic").verdict).toBe("pass");
    for (const line of ["touch one", "touch two"]) box.agentRuns(line, box.repo, { session_id: "s2" });
    box.git("branch", "-D", "topic");
    box.rewind();
    expect(box.git("rev-parse", "topic")).toBe(tip);
  });
});
