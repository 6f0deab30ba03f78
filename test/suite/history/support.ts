import { expect } from "bun:test";
import { resolve } from "node:path";
import { readAnswer } from "../gate/support";
import { commit, project, snapshot } from "../leases/support";

const SILENCE = { verdict: "pass", reason: "" };

/** A project in which calls go through the gate, as Claude Code sends them, and then to real bash. */
export function guarded(options = {}) {
  const box = project(options);
  const payloadOf = (tool_name, tool_input, fields) => ({
    session_id: "s1",
    cwd: box.repo,
    hook_event_name: "PreToolUse",
    tool_name,
    tool_input,
    ...fields,
  });
  const call = (tool, input, { env, ...fields } = {}) =>
    readAnswer(box.run(["gate", "enforce"], { stdin: payloadOf(tool, input, fields), env }));
  const gate = (command, fields = {}) => call("Bash", { command }, fields);
  const log = (...args) => box.data(["log", ...args]).entries;
  return Object.assign(box, {
    payload: (command, fields = {}) => payloadOf("Bash", { command }, fields),
    gate,
    /** The command may fail, as any that an agent runs may. */
    agentRuns(command, cwd = box.repo, fields = {}) {
      expect(gate(command, { cwd, ...fields }), command).toEqual(SILENCE);
      return box.exec(["bash", "-c", command], { cwd });
    },
    /** With its edit tool. */
    agentWrites(path, content, fields = {}) {
      expect(call("Write", { file_path: resolve(box.repo, path), content }, fields)).toEqual(SILENCE);
      box.write(path, content);
    },
    endTurn: () => box.hook("session hook", { hook_event_name: "Stop" }),
    log,
    /** The id of the newest entry with this in its summary. */
    idOf: (text) => log().find(({ summary }) => summary.includes(text)).id,
    undo: (...args) => box.data(["undo", ...args]),
    /** Each of these files without its last line end, or null if it is not there. */
    texts: (...paths) => paths.map((path) => (box.exists(path) ? box.read(path).trimEnd() : null)),
    checkpoints: (cwd = box.repo) => box.data(["worktree", "checkpoints"], { cwd }).checkpoints,
    rewind: (cwd = box.repo, ...flags) => box.data(["worktree", "rewind", ...flags], { cwd }),
    /** A lease with one commit, which adds a file of its name. */
    leaseWithCommit(rid) {
      const lease = box.spawn(rid);
      return { ...lease, tip: commit(box, lease.path, rid) };
    },
    /** The tree of an isolated sub-agent, and the fields that make a call its own. */
    subAgent(id) {
      const lease = box.create(`agent-${id}`);
      return { ...lease, fields: { agent_id: id, cwd: lease.path } };
    },
  });
}

/** A snapshot with the branches, the stash and what git says of a paused operation. */
export function everything(box, tree) {
  const refs = box.sh(
    `git for-each-ref refs/heads --format='%(refname) %(objectname) %(upstream)'; git stash list --format='%H %gs'
    git --no-optional-locks -c core.quotePath=true status | grep -iE 'rebas|merg|cherry|revert' || true`,
    tree,
  );
  return { ...snapshot(box, tree), refs };
}

/** The command must do harm, and a rewind must undo it although git has dropped all that it may. */
export function expectUndone(box, command, { tree = box.repo, cwd = tree } = {}) {
  const before = everything(box, tree);
  box.agentRuns(command, cwd);
  expect(everything(box, tree), `${command} changed nothing`).not.toEqual(before);
  collectGarbage(box);
  box.rewind(tree);
  expect(everything(box, tree)).toEqual(before);
  box.sh("git fsck --no-dangling", tree);
}

/** This leaves the stash's own reflog, which is its list. */
export function collectGarbage(box) {
  box.sh("git -c gc.reflogExpire=now -c gc.reflogExpireUnreachable=now gc -q --prune=now");
}

export const RUIN = "git reset --hard && git clean -fdx";
export const LINES = `${Array.from({ length: 20 }, (_, at) => `line ${at + 1}`).join("\n")}\n`;
export const WITH_ORIGIN = "git clone -q --bare . ../origin; git remote add origin $PWD/../origin; git fetch -q";
export const big = (name, megabytes = 2) => `head -c ${megabytes}000000 /dev/urandom > ${name}`;

export const WORK = `echo staged > README.md; git add -u; echo edited > README.md; echo more >> src/app.py
  echo new > src/new.py; git add src/new.py; mkdir -p notes/empty; echo idea > notes/idea.md; echo draft > draft.txt
  chmod 600 draft.txt; ln -s draft.txt link; echo SECRET=1 > .env; mkdir out; echo data > out/data`;
