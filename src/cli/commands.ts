import type { Group } from "./framework/tree";

/** The command tree. The folders beside this file have the same shape. */
export const COMMANDS: Group = {
  summary: "treeward governs the git worktrees that coding agents make.",
  commands: {
    hooks: {
      summary: "Wire treeward into an agent's settings.",
      commands: {
        install: { summary: "Add treeward's hooks and deny rules", load: () => import("./hooks/install") },
        uninstall: { summary: "Take them out again", load: () => import("./hooks/uninstall") },
        status: { summary: "Compare what is installed with what should be", load: () => import("./hooks/status") },
      },
    },
    doctor: { summary: "Check the whole set-up and say how to fix each fault", load: () => import("./doctor") },
    "lease-metrics": { summary: "Count one session's lease events", load: () => import("./lease-metrics") },
    "lease-stats": { summary: "Show the status board of all sessions", load: () => import("./lease-stats") },
    audit: {
      summary: "Read the event stream.",
      commands: {
        metrics: { summary: "Sum up decisions, grants, dispatches and leases", load: () => import("./audit/metrics") },
        log: { summary: "List events", load: () => import("./audit/log") },
      },
    },
    completions: { summary: "Print the completion script for a shell", load: () => import("./completions") },
  },
};
