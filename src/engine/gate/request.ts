import type { Decision } from "../grants/decision";
import type { Location } from "../platform/git/locate";
import { foldCase, spellingsOf } from "../platform/paths";
import { hasContent } from "../platform/peek";
import type { Env, Payload, ToolAction, ToolCall } from "../sessions/agent";
import type { RefChange } from "../shell/operations";
import type { Notice } from "../state/notices";
import type { Adapter } from "../wiring/installer";
import type { CallerLease } from "./caller-leases";
import type { Conduct } from "./conduct";

/** By the name of the flag or positional. A switch has no value, and nor has what could not be read. */
type OwnArguments = Map<string, string | undefined>;
/** One of treeward's own commands that may write. */
export interface OwnCommand {
  /** Its short name. */
  name: string;
  conduct: Exclude<Conduct, { effect: "reads" }>;
  /** The values of each flag and positional, by its name. */
  given: Map<string, (string | undefined)[]>;
}
/** An own command as one line calls it. Undefined stands for what could not be read. */
export interface Invocation extends Pick<OwnCommand, "name" | "conduct"> {
  args: OwnArguments;
  /** The folder in which it looks for its repository. */
  dir: string | undefined;
  leaseNames: (string | undefined)[];
  /** What the line does to refs before it. */
  after: readonly RefChange[];
}

/** Reads treeward's own command line by the CLI's definitions. An undefined word could not be read. */
export type OwnCommandReader = (words: (string | undefined)[]) => Promise<OwnCommand[]>;

export type ShellAction = Extract<ToolAction, { kind: "shell" }>;

/** One tool call for the gate to judge. */
export interface GateRequest {
  call: ToolCall;
  payload: Payload;
  agent: Adapter;
  /** Every client, since one could edit another's settings. */
  agents: readonly Adapter[];
  readOwnCommands: OwnCommandReader;
  env: Env;
  /** "explain" changes nothing. A "probe" does not even look at the grants. */
  mode: "enforce" | "explain" | "probe";
}

export interface GateContext extends GateRequest {
  /** The repository around the call's folder. */
  location: Location | undefined;
  /** The leases whose holder is the caller. */
  leases: CallerLease[];
  /** What its session has yet to learn. */
  notices: Notice[];
  /** Filled in by the rule that finds grants for the call. */
  tokens: string[];
}

const STATE_FOLDER = /[/\\]treeward([/\\]|$)/;

/** From the text alone, in any case: whether `path` could be our state, or a client's settings or their folder. */
export function mayBeProtected({ agents, location }: GateContext, path: string): boolean {
  const ownPart =
    location?.checkout && path.startsWith(location.checkout) ? path.slice(location.checkout.length) : path;
  if (STATE_FOLDER.test(foldCase(ownPart)) || (location && path.startsWith(location.stateDir))) return true;
  return spellingsOf(path).some((spelling) => agents.some(({ installer }) => installer.protects.path(spelling)));
}

/** Where a client cannot put the question to the person, the agent has to. */
export function askThePerson({ agent }: GateContext, subject: string, effect: string, command?: string): Decision {
  const [kind, remedy] = agent.canAsk
    ? (["ask", command ? `Approve only if you want to run: ${command}` : "Approve only if you want that."] as const)
    : (["deny", command ? `Ask the person to run it themselves: ${command}` : "Ask the person to do it."] as const);
  return { kind, code: "NEEDS_PERSON", subject, why: `This ${effect}, which is the person's decision. ${remedy}` };
}

/** From the text alone: whether `path` could be the config or a ref that all checkouts share. */
export function mayBeSharedByGit({ location }: GateContext, path: string): boolean {
  return (
    location !== undefined &&
    /[/\\](config$|packed-refs$|refs([/\\]|$))/i.test(path) &&
    foldCase(path).startsWith(foldCase(location.commonDir))
  );
}

/** Only the caller's repository counts, and those that treeward has been used in. */
export function isGoverned({ location: own }: GateContext, location: Location): boolean {
  return own?.commonDir === location.commonDir || hasContent(location.stateDir);
}
