import type { OwnCommandReader } from "../engine/gate/request";
import { runEntryPoint } from "../entrypoints/entry-points";
import { defineCommand } from "./framework/command";
import { checkWords } from "./framework/parse";
import { type Group, isGroup, type Leaf, route } from "./framework/tree";

const DAILY = {
  "Start and watch": ["spawn", "list", "status", "path", "exec"],
  "Review and land": ["diff", "conflicts", "land", "discard", "release"],
  Undo: ["restore", "checkpoint", "checkpoints", "rewind"],
};

/** The command tree. The folders beside this file have the same shape. */
export const COMMANDS: Group = {
  summary: "treeward governs the git worktrees that coding agents make.",
  shortcuts: {
    ...Object.fromEntries(Object.values(DAILY).flatMap((names) => names.map((name) => [name, ["worktree", name]]))),
    ls: ["worktree", "list"],
  },
  topics: { ...DAILY, "Set up": ["hooks install", "init", "trust", "shell-init", "cd", "doctor", "uninstall"] },
  subCommands: {
    hooks: {
      summary: "Wire treeward into an agent's settings.",
      subCommands: {
        install: {
          summary: "Add treeward's hooks and rules to an agent's settings",
          load: () => import("./hooks/install"),
        },
        uninstall: {
          summary: "Remove treeward's hooks and rules",
          deletes: true,
          load: () => import("./hooks/uninstall"),
        },
        status: { summary: "Compare the installed hooks with what should be", load: () => import("./hooks/status") },
      },
    },
    init: { summary: "Write a starter treeward.toml", load: () => import("./init") },
    trust: { summary: "Accept the commands in treeward.toml", load: () => import("./trust") },
    doctor: { summary: "Check the whole set-up and say how to fix each fault", load: () => import("./doctor") },
    worktree: {
      summary: "Lease, inspect and clean up worktrees.",
      shortcuts: { ls: ["list"] },
      subCommands: {
        spawn: { summary: "Lease a new worktree and print its path", load: () => import("./worktree/spawn") },
        list: {
          summary: "Show who is doing what, and the work at risk (also: ls)",
          load: () => import("./worktree/list"),
        },
        status: { summary: "Show one lease in full", load: () => import("./worktree/status") },
        diff: { summary: "Show all that a lease would bring to its target", load: () => import("./worktree/diff") },
        conflicts: { summary: "Predict the merge conflicts of all leases", load: () => import("./worktree/conflicts") },
        path: { summary: "Print the folder of a lease", load: () => import("./worktree/path") },
        exec: { summary: "Run a command in a lease", load: () => import("./worktree/exec") },
        renew: { summary: "Give a lease its whole time again", load: () => import("./worktree/renew") },
        land: {
          summary: "Check leases' work and bring it to its target",
          deletes: true,
          load: () => import("./worktree/land"),
        },
        discard: {
          summary: "Abandon an attempt: its tree and its branch",
          deletes: true,
          load: () => import("./worktree/discard"),
        },
        release: {
          summary: "End leases and remove their trees",
          deletes: true,
          load: () => import("./worktree/release"),
        },
        restore: { summary: "Bring an ended lease back, with its work", load: () => import("./worktree/restore") },
        checkpoint: { summary: "Save a checkout's uncommitted work", load: () => import("./worktree/checkpoint") },
        checkpoints: {
          summary: "List what has been saved of a checkout",
          load: () => import("./worktree/checkpoints"),
        },
        rewind: {
          summary: "Return a checkout to a checkpoint",
          deletes: true,
          load: () => import("./worktree/rewind"),
        },
        warm: { summary: "Make the spare trees that spawns claim", load: () => import("./worktree/warm") },
        adopt: { summary: "Put an unmanaged worktree under a lease", load: () => import("./worktree/adopt") },
        gc: { summary: "End expired and orphaned leases", deletes: true, load: () => import("./worktree/gc") },
        prune: {
          summary: "Repair what crashes and other tools left",
          deletes: true,
          load: () => import("./worktree/prune"),
        },
        setup: { summary: "Run the setup steps that have not finished", load: () => import("./worktree/setup") },
        teardown: { summary: "Destroy a lease's resources", deletes: true, load: () => import("./worktree/teardown") },
        auth: {
          summary: "Let a raw git worktree command through, once.",
          subCommands: {
            grant: { summary: "Give a one-off permission", load: () => import("./worktree/auth/grant") },
            revoke: { summary: "Take a permission back", deletes: true, load: () => import("./worktree/auth/revoke") },
            status: { summary: "List the one-off permissions", load: () => import("./worktree/auth/status") },
          },
        },
        hook: {
          summary: "Called by agents.",
          subCommands: {
            create: hookLeaf("worktree hook create", "Lease a tree for a client, and print its path"),
            remove: hookLeaf("worktree hook remove", "Rescue and remove a tree that a client is done with"),
          },
        },
      },
    },
    "sub-agent": {
      summary: "Hand a task to a sub-agent, and follow it.",
      subCommands: {
        dispatch: { summary: "Arrange a lease and write the prompt", load: () => import("./sub-agent/dispatch") },
        heartbeat: { summary: "Record progress and renew the lease", load: () => import("./sub-agent/heartbeat") },
        finalize: {
          summary: "Record the outcome and release the lease",
          deletes: true,
          load: () => import("./sub-agent/finalize"),
        },
        artifact: { summary: "Store a report in the main checkout", load: () => import("./sub-agent/artifact") },
      },
    },
    gate: {
      summary: "The check before each tool call.",
      subCommands: {
        explain: { summary: "Show what the gate makes of a command", load: () => import("./gate/explain") },
        enforce: hookLeaf("gate enforce", "Judge one tool call (called by agents)"),
      },
    },
    session: {
      summary: "Called by agents.",
      subCommands: {
        hook: hookLeaf("session hook", "Brief an agent at its start, and clean up at its end"),
        env: hookLeaf("session env", "Print the ports of the lease in this folder, for an agent's shell", {
          hasPayload: false,
        }),
      },
    },
    "lease-metrics": { summary: "Count one session's lease events", load: () => import("./lease-metrics") },
    "lease-stats": {
      summary: "Sum up the leases of all sessions, and name the leaked ones",
      load: () => import("./lease-stats"),
    },
    audit: {
      summary: "Read the event stream.",
      subCommands: {
        metrics: { summary: "Sum up decisions, grants, dispatches and leases", load: () => import("./audit/metrics") },
        log: { summary: "List events", load: () => import("./audit/log") },
      },
    },
    "shell-init": { summary: "Print what a shell needs for completions and cd", load: () => import("./shell-init") },
    cd: { summary: "Go to a lease, or to the main checkout (needs shell-init)", load: () => import("./cd") },
    uninstall: { summary: "Take treeward out of this repository", deletes: true, load: () => import("./uninstall") },
    completions: { summary: "Print the completion script for a shell", load: () => import("./completions") },
  },
};

/** Gives a hook's entry point its place in the help. A client's own call never comes this way. */
function hookLeaf(name: string, summary: string, { hasPayload = true } = {}): Leaf {
  const command = defineCommand({
    details: `\`treeward hooks install\` has the agent call this${hasPayload ? ", with a JSON payload on stdin" : ""}.`,
    examples: [`treeward ${name}${hasPayload ? " < payload.json" : ""}`],
    args: { agent: { type: "string", valueHint: "ID", completes: "agent", description: "The client that is calling" } },
    async run({ agent }, { dir }) {
      const flags = [...(agent ? ["--agent", agent] : []), ...(dir === process.cwd() ? [] : ["--project", dir])];
      return { data: {}, exitCode: await runEntryPoint([...name.split(" "), ...flags], readOwnCommands) };
    },
  });
  return { summary, isForClients: true, load: async () => ({ default: command }) };
}

/** Stands for a word that the gate could not read. No real argument can hold it. */
const UNREADABLE = "\0";

/** For the gate: every command that these words may run. One that it could not read may name any group. */
export const readOwnCommands: OwnCommandReader = async (args) => {
  const { path, node, words, unknown, has } = await route(
    COMMANDS,
    args.map((word) => word ?? UNREADABLE),
  );
  if (has("--help", "-h")) return [];
  if (isGroup(node)) {
    const groups = Object.entries(unknown === UNREADABLE ? node.subCommands : {}).filter(([, child]) => isGroup(child));
    const rest = words.toSpliced(words.indexOf(UNREADABLE), 1);
    return (await Promise.all(groups.map(([name]) => readOwnCommands([...path, name, ...rest])))).flat();
  }
  const readGiven = async () => checkWords((await node.load()).default, words).given;
  const readable = (word: string | undefined) => (word === UNREADABLE ? undefined : word);
  const readArguments = async () =>
    new Map(Object.entries(await readGiven()).map(([name, [value]]) => [name, readable(value)]));
  const readAll = async (name: string) => (await readGiven())[name]?.map(readable) ?? [];
  return [{ name: path.join(" "), readArguments, readAll }];
};
