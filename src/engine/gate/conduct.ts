// What each of treeward's own commands declares about itself. The table is in cli/commands.ts.

/** When the person is asked. gate/rules/circumstances.ts tells whether a command line meets one. */
export type Circumstance =
  | "always"
  /** A lease that the agent does not hold. */
  | "lease-not-held"
  /** The same, but an orchestrator also answers for its sub-agents once they have stopped. */
  | "anothers-lease"
  /** A person's lease or another session's, whose end would run a teardown, which no restore takes back. */
  | "anothers-resources"
  /** Any checkout but a leased tree that the agent holds. */
  | "checkout-not-held"
  /** An entry of the log that concerns anything but leases that the agent holds. */
  | "entry-not-held"
  /** A holder's landing that writes outside its own trees. */
  | "landing-elsewhere"
  /** A command follows `--`, or may in words that cannot be read. A client's rule that allows ours would cover it too. */
  | "with-command"
  | StrangersCode;

/** It would run setup, checks or git's hooks on a stranger's commit. The name says how the commit gets there. */
const STRANGERS_CODE = [
  "strangers-start",
  "strangers-request",
  "strangers-restore",
  "strangers-exec",
  "strangers-setup",
  "strangers-undo",
  "strangers-landing",
  "strangers-sync",
  "strangers-check",
] as const;
export type StrangersCode = (typeof STRANGERS_CODE)[number];

export const RUNS_STRANGERS_CODE = "runs code from a pull request or from another remote than the trunk's";

export function isAboutStrangers(when: Circumstance): when is StrangersCode {
  return STRANGERS_CODE.some((other) => other === when);
}

export interface Question {
  when: Circumstance;
  /** It is asked only with this flag. */
  flag?: string;
  /** It is not asked with any of these. */
  unless?: string[];
  /** Continues a sentence that starts with "it". */
  harm: string;
}

interface Writing {
  /**
   * "changes" means that it loses nothing. "destroys" means that it, or a program that it runs, may. "publishes" means
   * that others can see what it does, which no undo takes back.
   */
  effect: "changes" | "destroys" | "publishes";
  /** Who must approve an agent's call: nobody, or the person in these circumstances. A dry run needs no approval. */
  approval: "nobody" | [Question, ...Question[]];
  /** The leases that it acts on, where those are not the live ones that it names. */
  aim?: "live-or-ended" | "expired" | "lost" | "dispatch";
  /** What it does to a lease on its caller's behalf. */
  lease?: "makes" | "restores" | "releases" | "syncs" | "undoes";
}

export type Conduct = { effect: "reads" } | Writing;

export function questionsOf(conduct: Conduct): Question[] {
  return conduct.effect === "reads" || conduct.approval === "nobody" ? [] : conduct.approval;
}

/** Whether a client may run it without a prompt of its own. The gate's questions about what it runs overrule that. */
export function isHarmless(conduct: Conduct): boolean {
  return (
    ["reads", "changes"].includes(conduct.effect) &&
    questionsOf(conduct).every(({ when }) => when === "with-command" || isAboutStrangers(when))
  );
}
