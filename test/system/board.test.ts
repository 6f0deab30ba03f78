// `list --watch`, driven through tmux as a person would.

import { afterEach, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { openRepository } from "../../src/engine/platform/git/repository";
import { pulseOf } from "../../src/engine/reporting/pulse";
import { COMMIT, session, wired } from "../suite/sessions/client";
import { eventually } from "../support/sandbox";

const servers = [];
afterEach(() => {
  for (const tmux of servers.splice(0)) tmux("kill-server");
});

/** Opens the board from a shell, which stays when it ends. */
async function watching(box, flags = "", { columns = 80, rows = 24, cwd = box.repo } = {}) {
  const env = { TERM: "xterm-256color", LANG: "C.UTF-8", PS1: "prompt> " };
  const tmux = (...args) =>
    box.exec(["tmux", "-u", "-f", "/dev/null", "-S", join(box.root, "tmux"), ...args], { env }).stdout;
  servers.push(tmux);
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", cwd, "exec bash --norc");
  tmux("set-hook", "-g", "alert-bell", "set -ga @bells x");
  const screen = () => tmux("capture-pane", "-p");
  const board = {
    tmux,
    screen,
    shows: (pattern) => eventually(() => expect(screen()).toMatch(pattern)),
    async press(keys, pattern) {
      tmux("send-keys", ...keys.split(" "));
      await board.shows(pattern);
    },
    bells: () => tmux("show", "-gqv", "@bells").trim().length,
    pid: () => Number(box.sh(`pgrep -P ${tmux("display", "-p", "#{pane_pid}")}`)),
    async expectWholeTerminal() {
      await eventually(() => expect(tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}")).toBe("011\n"));
      await board.shows(/ended with \d+/);
      expect(screen()).toContain("modes are the same");
    },
  };
  const line = `a=$(stty -g); treeward list --watch ${flags}; s=$?; [ $a = $(stty -g) ] && echo modes are the "same"; echo ended with $s`;
  tmux("send-keys", line, "Enter");
  await board.shows("q quit");
  return board;
}

function tell(box, claude, hook_event_name, fields) {
  const stdin = { session_id: "s1", cwd: box.repo, hook_event_name, ...fields };
  expect(box.run(["session", "hook"], { stdin, env: claude.env }).exitCode).toBe(0);
}

function twoLeases() {
  const box = wired({ config: '[land]\ncheck = ["test -f one.txt"]\n' });
  box.data(["trust", "--yes"]);
  for (const name of ["one", "two"])
    box.sh(`echo ${name} > ${name}.txt; git add .; git commit -qm ${name}`, box.data(["spawn", name]).lease.path);
  return box;
}

test("arrow keys select a lease, and the pane tells of it", async () => {
  const box = twoLeases();
  box.run(["check", "two"]);
  const board = await watching(box);

  await board.shows(
    /^Needs you\ntwo +failed +\d+s +Its work has failed the checks.*^› +two +failed.*── two ─.*check +failed/ms,
  );
  await board.press("Down", /^› +one +ready.*── one ─.*files +1 file: one.txt/ms);
  await board.press("Down Up", /^› +two /m);
});

test("the selection stays on its lease when the rows change places", async () => {
  const box = twoLeases();
  const board = await watching(box);
  await board.shows(/^› +one.*\n +two/m);
  box.run(["check", "two"]);
  await board.shows(/^ +two +failed.*\n› +one/m);
});

test("diff and log run at once, and the others only after a yes", async () => {
  const box = twoLeases();
  const board = await watching(box);
  const back = () => board.press("Space", "q quit");
  const runs = async (key, question, outcome) => {
    await board.press(key, new RegExp(`Run treeward ${question}\\?\\n[^\\n]*Yes[^\\n]*\\n[^\\n]*\\s*$`));
    await board.press("y", new RegExp(`${outcome}[^]*Press a key[^\\n]*\\s*$`));
    await back();
  };

  await board.press("d", /\+one\n.*Press a key/s);
  await back();
  await board.press("g", /Spawned one.*Press a key/s);
  await back();
  for (const answer of ["n", "Enter", "C-c", "C-d"]) {
    await board.press("x", /Run treeward discard one\?\n.*Yes/);
    await board.press(answer, "q quit");
  }
  expect(box.leases()).toHaveLength(2);

  await runs("c", "check one", "one +passed");
  await runs("s", "sync one", "is up to date");
  await runs("p", "push one", "There is no remote");
  await runs("l", "land one", "Landed");
  expect(box.exists("one.txt")).toBe(true);
  await runs("x", "discard two", "Discarded");
  await board.shows("No leases.");
  await runs("u", "undo", "restored");
  expect(box.leases().map(({ rid }) => rid)).toEqual(["two"]);
});

test("keys that come before a question do not answer it", async () => {
  const box = twoLeases();
  box.data(["discard", "two"]);
  const board = await watching(box);
  await board.shows(/^› +one/m);
  board.tmux("send-keys", "u", ";", "run-shell", "sleep 0.02", ";", "send-keys", "y", "x", "y");
  await board.shows(/Run treeward undo\?\n.*Yes.*No/);
  await board.press("n", "q quit");
  expect(box.leases().map(({ rid }) => rid)).toEqual(["one"]);
});

test("a key acts on a kept branch, and not on a lease that is called the same", async () => {
  const box = wired();
  box.sh(
    "echo old > old.txt; git add .; git commit -qm old",
    box.data(["spawn", "one", "--branch", "feat"]).lease.path,
  );
  box.data(["release", "one"]);
  box.sh("echo new > new.txt; git add .; git commit -qm new", box.data(["spawn", "feat"]).lease.path);
  const board = await watching(box);

  await board.press("End", /files +1 file: old.txt/);
  await board.press("d", /\+old\n.*Press a key/s);
  await board.press("Space", "q quit");
  await board.press("l", /Run treeward land/);
  await board.press("y", "Landed");
  expect([box.exists("old.txt"), box.exists("new.txt")]).toEqual([true, false]);
});

test("it goes on after the lease in which it was started has landed", async () => {
  const box = twoLeases();
  const board = await watching(box, "", { cwd: box.leases().find(({ rid }) => rid === "one").path });
  await board.press("l", "Run treeward land one");
  await board.press("y", /Landed.*Press a key/s);
  await board.press("Space", /^ +NAME.*\n› +two/);
  await board.press("d", /\+two\n.*Press a key/s);
});

test("a branch that git moves in a folder of refs changes the pulse", async () => {
  const box = twoLeases();
  const { branch } = box.leases()[0];
  const repository = await openRepository(box.repo);
  const inventory = box.data(["list"]);
  for (const ref of [`refs/remotes/origin/${branch}`, `refs/heads/${branch}`]) {
    box.git("update-ref", ref, branch);
    const before = pulseOf(repository, inventory);
    box.git("update-ref", ref, "main");
    expect(pulseOf(repository, inventory)).not.toBe(before);
  }
});

test("it rings once when an agent starts to wait, and once when it finishes", async () => {
  const box = wired();
  const claude = session(box);
  const [agent_id, cwd] = ["a1", claude.busyAgent("a1")];
  box.sh(COMMIT, cwd);
  const board = await watching(box);
  expect(board.bells()).toBe(0);

  const call = { agent_id, cwd, tool_name: "Bash", tool_input: { command: "npm publish" } };
  tell(box, claude, "PermissionRequest", call);
  await board.shows(/^Needs you\n\w+ +waiting +\d+s +Bash: npm publish.*waits for +Bash: npm publish/ms);
  await board.press("r", /waiting +[3-9]s/);
  expect(board.bells()).toBe(1);

  tell(box, claude, "PostToolBatch", call);
  await board.shows("running");
  tell(box, claude, "SubagentStop", { agent_id, last_assistant_message: "Done.\x1b]0;x\x07\n\nShall I tag it?" });
  await board.shows(/asked +[3-9]s +Shall I tag it\?.*last said +Done\. Shall I tag it\?/s);
  expect(board.bells()).toBe(2);

  box.sh("git branch -m renamed", cwd);
  box.data(["discard", cwd]);
  await board.shows("No leases.");
  box.data(["undo"]);
  await board.shows(/↑1/);
  expect(board.bells()).toBe(2);
});

test("with --everywhere, a key acts in the repository of its row", async () => {
  const box = twoLeases();
  box.sh("git clone -q app other; treeward --project other spawn one", box.root);
  const board = await watching(box, "--everywhere", { rows: 40 });

  await board.press("End", /\/other\n.*\n› +one/);
  await board.press("x", /Run treeward discard one --project[^?]*other\?/);
  await board.press("y", "Discarded");
  expect([box.leases().length, box.data(["list"], { cwd: join(box.root, "other") }).leases]).toEqual([2, []]);
});

test("it fits a new size, and scrolls to the selection", async () => {
  const box = wired();
  for (let index = 10; index < 22; index++) box.data(["spawn", `a-long-name-that-differs-only-at-its-end-${index}`]);
  const board = await watching(box, "", { columns: 160, rows: 40 });
  await board.shows(/a-long-name-that-differs-only-at-its-end-21 .*idle/);

  board.tmux("resize-window", "-x", "40", "-y", "18");
  await board.shows(/^› +a-long\S*…\S*-10 +idle.*more lines/ms);
  await board.press("End", /^› +a-long\S*…\S*-21 +idle/m);
});

test("a narrow terminal shows a whole warning and the way out, and ssh cannot ask there", async () => {
  const box = twoLeases();
  box.sh(
    "git remote add origin localhost:app; git update-ref refs/remotes/origin/main main; git branch -u origin/main",
  );
  box.git(
    "config",
    "core.sshCommand",
    "(echo Password >/dev/tty) 2>/dev/null; echo no key was accepted >&2; exit 255; :",
  );
  const board = await watching(box, "--fetch", { columns: 40 });
  await board.shows(/Could not fetch.*accepted/s);
  board.tmux("send-keys", "q");
  await board.expectWholeTerminal();
  expect(board.screen()).not.toContain("Password");
});

describe("the terminal is whole", () => {
  test.each([
    ["q", (board) => board.tmux("send-keys", "q")],
    ["Ctrl-C", (board) => board.tmux("send-keys", "C-c")],
    ["SIGTERM", (board) => process.kill(board.pid(), "SIGTERM")],
  ])("after %s", async (_, stop) => {
    const board = await watching(wired());
    stop(board);
    await board.expectWholeTerminal();
    expect(board.screen()).toContain("ended with 0");
  });

  test("after SIGTERM at a question", async () => {
    const board = await watching(twoLeases());
    await board.press("x", /Run treeward discard one\?\n.*Yes/);
    process.kill(board.pid(), "SIGTERM");
    await board.expectWholeTerminal();
  });

  test("after a crash, whose message can be read", async () => {
    const box = twoLeases();
    box.sh('mkdir ../bin; cp "$(command -v treeward)" ../bin');
    box.env.PATH = `${box.root}/bin:${box.env.PATH}`;
    const board = await watching(box);
    box.sh("rm ../bin/treeward");
    board.tmux("send-keys", "d");
    await board.expectWholeTerminal();
    expect(board.screen()).toMatch(/error: .*ended with 1/s);
  });

  test("after Ctrl-C has stopped a command, and the board goes on", async () => {
    const box = twoLeases();
    box.write("treeward.toml", '[land]\ncheck = ["echo begun; sleep 60"]\n');
    box.data(["trust", "--yes"]);
    const board = await watching(box);
    await board.press("c", "Run treeward check one");
    await board.press("y", /begun$/m);
    await board.press("C-c", "Press a key");
    await board.press("Space", "q quit");
    board.tmux("send-keys", "q");
    await board.expectWholeTerminal();
  });
});
