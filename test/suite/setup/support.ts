import { join } from "node:path";
import { BINARY, sandbox } from "../../support/sandbox";

/** A sandbox whose commands are trusted, and can append to the file `$JOURNAL`. */
export function project(config, options = {}) {
  const box = untrusted(config, options);
  box.data(["trust", "--yes"]);
  return box;
}

export function untrusted(config, options = {}) {
  const box = sandbox({ config, ...options });
  const journal = join(box.root, "journal");
  box.env.JOURNAL = journal;
  return Object.assign(box, {
    journal: () => (box.exists(journal) ? box.read(journal).trimEnd().split("\n") : []),
    spawn: (rid = "task", ...flags) => box.data(["worktree", "spawn", "--rid", rid, ...flags]).lease,
    leases: () => box.data(["worktree", "list"]).leases,
    changesIn: (tree) => box.git("-C", tree, "status", "--porcelain", "--untracked-files=all"),
    userConfig: (text) => box.write(join(box.home, ".config/treeward/config.toml"), text),
    createHook: (name, fields = {}) =>
      box.start(["worktree", "hook", "create"], { stdin: { session_id: "s1", cwd: box.repo, name, ...fields } }),
    /** The path of a tree that the create hook must make. */
    async hookTree(name, fields) {
      const { stdout, stderr, exitCode } = await box.createHook(name, fields);
      if (exitCode !== 0) throw new Error(stderr);
      return stdout.trimEnd();
    },
  });
}

/** What a rollback must leave as it was. */
export function traces(box) {
  return {
    leases: box.leases().length,
    worktrees: box.git("worktree", "list").split("\n").length - 1,
    branches: box.git("branch", "--list", "agent/*"),
  };
}
export const NO_TRACES = { leases: 0, worktrees: 0, branches: "" };

/** A zombie has ended too: not every init collects them. */
export function isRunning(pid) {
  return /^[^Z]/.test(
    Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
      .stdout.toString()
      .trim(),
  );
}

/** Runs the binary on a pseudo-terminal, and types each of `answers` once it has asked that question. */
export async function atTerminal(box, args, ...answers) {
  let screen = "";
  let answered = 0;
  const closed = Promise.withResolvers();
  const child = Bun.spawn([BINARY, ...args], {
    cwd: box.repo,
    env: box.env,
    terminal: {
      data(terminal, bytes) {
        screen += Buffer.from(bytes).toString();
        const asked = screen.split("[y/N]").length - 1;
        if (answered < Math.min(asked, answers.length)) terminal.write(answers[answered++]);
      },
      exit: closed.resolve,
    },
  });
  const [exitCode] = await Promise.all([child.exited, closed.promise]);
  child.terminal.close();
  return { screen, exitCode };
}

export const CONTAINER_DISPATCH = [
  "sub-agent",
  "dispatch",
  "--rid",
  "task",
  "--role",
  "dev",
  "--prompt",
  "Fix it",
  "--isolation",
  "container",
];
