// The one table of commands. The gate, `hooks install --allow`, the help, the completions, the shell's function and the
// reference all read it, so a new command is one row here and one file. The folders beside this file have its shape.

import { type Question, RUNS_STRANGERS_CODE, type StrangersCode } from "../engine/gate/conduct";
import { forClients } from "./for-clients";
import type { Group } from "./framework/tree";

const SWITCHES_OFF: Question = { when: "always", harm: "switches treeward off" };
const ENDS_RESOURCES: Question = { when: "anothers-resources", harm: "destroys the resources of another's lease" };
const aboutStrangers = (when: StrangersCode): Question => ({ when, harm: RUNS_STRANGERS_CODE });

export const COMMANDS: Group = {
  summary: "treeward governs the git worktrees that coding agents make.",
  subCommands: {
    worktree: {
      summary: "Lease, inspect and clean up worktrees. Each of these also works without the word worktree.",
      isOptional: true,
      subCommands: {
        spawn: {
          summary: "Lease a new worktree; print its path or run a command there",
          topic: "Start and watch",
          effect: "changes",
          approval: [
            aboutStrangers("strangers-start"),
            { when: "with-command", harm: "may run a command of its own after --" },
          ],
          lease: "makes",
          load: () => import("./worktree/spawn"),
        },
        list: {
          summary: "Show who is doing what, and the work at risk",
          topic: "Start and watch",
          alias: "ls",
          effect: "reads",
          load: () => import("./worktree/list"),
        },
        status: {
          summary: "Show one lease in full",
          topic: "Start and watch",
          effect: "reads",
          load: () => import("./worktree/status"),
        },
        path: {
          summary: "Print the folder of a lease",
          topic: "Start and watch",
          effect: "reads",
          load: () => import("./worktree/path"),
        },
        // The gate judges the command that it runs, as if the line had run that in the tree.
        exec: {
          summary: "Run a command in a lease",
          topic: "Start and watch",
          effect: "destroys",
          approval: [aboutStrangers("strangers-exec")],
          load: () => import("./worktree/exec"),
        },
        diff: {
          summary: "Show all that a lease would bring to its target",
          topic: "Review and land",
          effect: "reads",
          load: () => import("./worktree/diff"),
        },
        conflicts: {
          summary: "Predict the merge conflicts of all leases",
          topic: "Review and land",
          effect: "reads",
          load: () => import("./worktree/conflicts"),
        },
        sync: {
          summary: "Fetch, and bring leases up to date with their targets",
          topic: "Review and land",
          effect: "changes",
          approval: [
            aboutStrangers("strangers-sync"),
            { when: "anothers-lease", harm: "changes the files in another's worktree" },
          ],
          lease: "syncs",
          load: () => import("./worktree/sync"),
        },
        // The checks run code that the agent has written.
        check: {
          summary: "Run the checks on what leases would bring",
          topic: "Review and land",
          effect: "destroys",
          approval: [aboutStrangers("strangers-check")],
          load: () => import("./worktree/check"),
        },
        push: {
          summary: "Check leases' work, publish it and open its request",
          topic: "Review and land",
          effect: "publishes",
          approval: [
            { flag: "no-check", when: "always", harm: "publishes work without its checks" },
            aboutStrangers("strangers-check"),
            { when: "anothers-lease", harm: "publishes another's work" },
          ],
          aim: "live-or-ended",
          load: () => import("./worktree/push"),
        },
        land: {
          summary: "Check leases' work and bring it to its target",
          topic: "Review and land",
          effect: "destroys",
          approval: [
            { flag: "no-check", when: "always", harm: "lands work without its checks" },
            aboutStrangers("strangers-landing"),
            { when: "landing-elsewhere", harm: "changes a checkout other than the agent's own" },
            { ...ENDS_RESOURCES, unless: ["keep", "undo"] },
          ],
          load: () => import("./worktree/land"),
        },
        discard: {
          summary: "Abandon an attempt: its tree and its branch",
          topic: "Review and land",
          effect: "destroys",
          approval: [
            { when: "anothers-lease", harm: "removes another's worktree and branch, with its uncommitted work" },
          ],
          aim: "live-or-ended",
          load: () => import("./worktree/discard"),
        },
        release: {
          summary: "End leases and remove their trees",
          topic: "Review and land",
          effect: "destroys",
          approval: [
            { flag: "force", when: "lease-not-held", harm: "removes another's worktree with its uncommitted work" },
            { flag: "stop", when: "anothers-lease", harm: "ends the processes in another's worktree" },
            ENDS_RESOURCES,
          ],
          lease: "releases",
          load: () => import("./worktree/release"),
        },
        log: {
          summary: "Show what agents and people have done",
          topic: "Undo",
          effect: "reads",
          load: () => import("./worktree/log"),
        },
        undo: {
          summary: "Take back your last operation, or any entry of the log",
          topic: "Undo",
          effect: "destroys",
          approval: [
            aboutStrangers("strangers-undo"),
            { when: "entry-not-held", harm: "takes back something outside the agent's own lease" },
          ],
          lease: "undoes",
          load: () => import("./worktree/undo"),
        },
        restore: {
          summary: "Bring an ended lease back, with its work",
          topic: "Undo",
          effect: "changes",
          approval: [aboutStrangers("strangers-restore")],
          lease: "restores",
          load: () => import("./worktree/restore"),
        },
        checkpoint: {
          summary: "Save a checkout's uncommitted work",
          topic: "Undo",
          effect: "changes",
          approval: "nobody",
          load: () => import("./worktree/checkpoint"),
        },
        checkpoints: {
          summary: "List what has been saved of a checkout",
          topic: "Undo",
          effect: "reads",
          load: () => import("./worktree/checkpoints"),
        },
        rewind: {
          summary: "Bring back destroyed work, or return to a checkpoint",
          topic: "Undo",
          effect: "destroys",
          approval: [{ when: "checkout-not-held", harm: "rewinds a checkout that is not the agent's own tree" }],
          load: () => import("./worktree/rewind"),
        },
        renew: {
          summary: "Give a lease its whole time again",
          effect: "changes",
          approval: [
            { flag: "ttl", when: "anothers-resources", harm: "may have another's lease end early, with its resources" },
          ],
          load: () => import("./worktree/renew"),
        },
        warm: {
          summary: "Make the spare trees that spawns claim",
          effect: "changes",
          approval: "nobody",
          load: () => import("./worktree/warm"),
        },
        adopt: {
          summary: "Put an unmanaged worktree under a lease",
          effect: "changes",
          approval: [{ when: "always", harm: "puts a worktree under treeward, which may then remove it" }],
          load: () => import("./worktree/adopt"),
        },
        gc: {
          summary: "End expired, orphaned and merged leases",
          effect: "destroys",
          approval: [ENDS_RESOURCES],
          aim: "expired",
          load: () => import("./worktree/gc"),
        },
        prune: {
          summary: "Repair what crashes and other tools left",
          effect: "destroys",
          approval: [ENDS_RESOURCES],
          aim: "lost",
          load: () => import("./worktree/prune"),
        },
        setup: {
          summary: "Run the setup steps that have not finished",
          effect: "destroys",
          approval: [
            aboutStrangers("strangers-setup"),
            { when: "anothers-lease", harm: "may overwrite files in another's worktree" },
          ],
          load: () => import("./worktree/setup"),
        },
        teardown: {
          summary: "Destroy a lease's resources",
          effect: "destroys",
          approval: [{ when: "anothers-lease", harm: "destroys the resources of another's lease" }],
          load: () => import("./worktree/teardown"),
        },
        auth: {
          summary: "Let a raw git worktree command through, once.",
          subCommands: {
            grant: {
              summary: "Give a one-off permission",
              effect: "changes",
              approval: [{ when: "always", harm: "lets raw worktree commands through" }],
              load: () => import("./worktree/auth/grant"),
            },
            revoke: {
              summary: "Take a permission back",
              effect: "destroys",
              approval: "nobody",
              load: () => import("./worktree/auth/revoke"),
            },
            status: {
              summary: "List the one-off permissions",
              effect: "reads",
              load: () => import("./worktree/auth/status"),
            },
          },
        },
        hook: {
          summary: "Called by agents.",
          subCommands: {
            create: {
              summary: "Lease a tree for a client, and print its path",
              effect: "changes",
              approval: [aboutStrangers("strangers-request")],
              ...forClients("worktree hook create"),
            },
            remove: {
              summary: "Rescue and remove a tree that a client is done with",
              effect: "destroys",
              approval: [{ when: "always", harm: "removes a worktree with its uncommitted work" }],
              ...forClients("worktree hook remove"),
            },
          },
        },
      },
    },
    hooks: {
      summary: "Wire treeward into an agent's settings.",
      subCommands: {
        install: {
          summary: "Add treeward's hooks and rules to an agent's settings",
          topic: "Set up",
          effect: "changes",
          approval: [
            { flag: "allow", when: "always", harm: "lets commands run without a prompt" },
            { flag: "no-strict", when: "always", harm: "lets tool calls run when the gate fails" },
          ],
          load: () => import("./hooks/install"),
        },
        uninstall: {
          summary: "Remove treeward's hooks and rules",
          effect: "destroys",
          approval: [SWITCHES_OFF],
          load: () => import("./hooks/uninstall"),
        },
        status: {
          summary: "Compare the installed hooks with what should be",
          effect: "reads",
          load: () => import("./hooks/status"),
        },
      },
    },
    init: {
      summary: "Write a starter treeward.toml",
      topic: "Set up",
      effect: "changes",
      approval: "nobody",
      load: () => import("./init"),
    },
    trust: {
      summary: "Accept the commands in treeward.toml",
      topic: "Set up",
      effect: "changes",
      approval: [{ when: "always", harm: "lets the repository's own commands run" }],
      load: () => import("./trust"),
    },
    "shell-init": {
      summary: "Print what a shell needs for completions and cd",
      topic: "Set up",
      effect: "reads",
      load: () => import("./shell-init"),
    },
    cd: {
      summary: "Go to a lease, or to the main checkout (needs shell-init)",
      topic: "Set up",
      effect: "reads",
      load: () => import("./cd"),
    },
    doctor: {
      summary: "Check the whole set-up and say how to fix each fault",
      topic: "Set up",
      effect: "changes",
      approval: "nobody",
      load: () => import("./doctor"),
    },
    uninstall: {
      summary: "Take treeward out of this repository",
      topic: "Set up",
      effect: "destroys",
      approval: [SWITCHES_OFF],
      load: () => import("./uninstall"),
    },
    "sub-agent": {
      summary: "Hand a task to a sub-agent, and follow it.",
      subCommands: {
        // Like exec, it runs any command that it is given.
        dispatch: {
          summary: "Arrange a lease and write the prompt",
          effect: "destroys",
          approval: [aboutStrangers("strangers-start")],
          lease: "makes",
          load: () => import("./sub-agent/dispatch"),
        },
        heartbeat: {
          summary: "Record progress and renew the lease",
          effect: "changes",
          approval: "nobody",
          load: () => import("./sub-agent/heartbeat"),
        },
        finalize: {
          summary: "Record the outcome and release the lease",
          effect: "destroys",
          approval: [ENDS_RESOURCES],
          aim: "dispatch",
          load: () => import("./sub-agent/finalize"),
        },
        artifact: {
          summary: "Store a report in the main checkout",
          effect: "changes",
          approval: "nobody",
          load: () => import("./sub-agent/artifact"),
        },
      },
    },
    gate: {
      summary: "The check before each tool call.",
      subCommands: {
        explain: {
          summary: "Show what the gate makes of a command",
          effect: "reads",
          load: () => import("./gate/explain"),
        },
        enforce: {
          summary: "Judge one tool call (called by agents)",
          effect: "changes",
          approval: "nobody",
          ...forClients("gate enforce"),
        },
      },
    },
    session: {
      summary: "Called by agents.",
      subCommands: {
        hook: {
          summary: "Brief an agent at its start, and clean up at its end",
          effect: "destroys",
          approval: [{ when: "always", harm: "may end the leases of any session" }],
          ...forClients("session hook"),
        },
        env: {
          summary: "Print the ports of the lease in this folder, for an agent's shell",
          effect: "reads",
          ...forClients("session env", { hasPayload: false }),
        },
      },
    },
    "lease-metrics": {
      summary: "Count one session's lease events",
      effect: "reads",
      load: () => import("./lease-metrics"),
    },
    "lease-stats": {
      summary: "Sum up the leases of all sessions, and name the leaked ones",
      effect: "reads",
      load: () => import("./lease-stats"),
    },
    audit: {
      summary: "Read the event stream.",
      subCommands: {
        metrics: {
          summary: "Sum up decisions, grants, dispatches and leases",
          effect: "reads",
          load: () => import("./audit/metrics"),
        },
        log: {
          summary: "List events",
          effect: "reads",
          load: () => import("./audit/log"),
        },
      },
    },
    completions: {
      summary: "Print the completion script for a shell",
      effect: "reads",
      load: () => import("./completions"),
    },
  },
};
