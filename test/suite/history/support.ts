import { expect } from "bun:test";
import { readAnswer } from "../gate/support";
import { project, snapshot } from "../leases/support";

/** A project in which commands go through the gate, as Claude Code sends them, and then to real bash. */
export function guarded(options = {}) {
  const box = project(options);
  const payload = (command, fields) => ({
    session_id: "s1",
    cwd: box.repo,
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command },
    ...fields,
  });
  const gate = (command, { env, ...fields } = {}) =>
    readAnswer(box.run(["gate", "enforce"], { stdin: payload(command, fields), env }));
  return Object.assign(box, {
    payload,
    gate,
    /** The command may fail, as any that an agent runs may. */
    agentRuns(command, cwd = box.repo) {
      expect(gate(command, { cwd }), command).toEqual({ verdict: "pass", reason: "" });
      return box.exec(["bash", "-c", command], { cwd });
    },
    checkpoints: (cwd = box.repo) => box.data(["worktree", "checkpoints"], { cwd }).checkpoints,
    rewind: (cwd = box.repo, ...flags) => box.data(["worktree", "rewind", ...flags], { cwd }),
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
  // Not the stash's own reflog, which is its list.
  box.sh("git -c gc.reflogExpire=now -c gc.reflogExpireUnreachable=now gc -q --prune=now");
  box.rewind(tree);
  expect(everything(box, tree)).toEqual(before);
  box.sh("git fsck --no-dangling", tree);
}

export const WORK = `echo staged > README.md; git add -u; echo edited > README.md; echo more >> src/app.py
  echo new > src/new.py; git add src/new.py; mkdir -p notes/empty; echo idea > notes/idea.md; echo draft > draft.txt
  chmod 600 draft.txt; ln -s draft.txt link; echo SECRET=1 > .env; mkdir out; echo data > out/data`;
