// What the engine needs of an agent client. src/agents holds one adapter for each; the engine knows none by name.

import type { Folders } from "../config/root";
import type { CheckoutOptions } from "../lifecycle/start";
import type { Dialect } from "../shell/operations";
import type { Transcript } from "../state/transcripts";

export type Payload = Record<string, unknown>;
export type Env = Readonly<Record<string, string | undefined>>;

export interface Caller {
  sessionId: string;
  /** Set inside a sub-agent, by the clients that say so. */
  agentId: string | undefined;
  /** The folder the call runs in. */
  cwd: string;
}

export interface FileEdit {
  /** Absolute. */
  path: string;
  /** The file's text after the edit, where the call tells. */
  apply?(before: string): string;
}

export type ToolAction =
  | { kind: "shell"; command: string; dialect: Dialect }
  | { kind: "edit"; edits: FileEdit[] }
  | { kind: "skill"; skill: string }
  /** The agent's own worktree feature is about to make a tree. */
  | { kind: "isolate"; name?: string }
  /** A message that resumes a sub-agent, named by its id or its alias. */
  | { kind: "message"; agentId: string }
  | { kind: "other" };

export interface ToolCall extends Caller {
  /** The same when one call reaches the gate twice. */
  callId: string | undefined;
  action: ToolAction;
  /** False where the client drops what is said along with a call that passes, so that news has to wait. */
  hearsNews?: boolean;
}

export interface Objection {
  decision: "deny" | "ask";
  reason: string;
}

export interface Launch {
  kind: "agent-launched";
  launchedId: string;
  prompt: string;
  alias: string | undefined;
  /** Its task in a few words. */
  description?: string;
}

export interface Wait {
  kind: "waiting";
  /** What it waits for, such as "Bash: npm test" or the question itself. */
  message: string;
  /** The shell line that it asks to run. */
  command?: string;
  /** The client sends this some time after the prompt has opened, and perhaps beside another event for the same prompt. */
  isNotification?: boolean;
  /** The client tells when this very prompt is answered, so a call made beside it does not end the wait. */
  isAnswerTold?: boolean;
}

/** How a turn ended. */
interface Outcome {
  /** The agent's last message, or why it had none. */
  message?: string;
  /** It was interrupted, or met an error. */
  isCutShort?: boolean;
}

export type StartSource = "startup" | "resume" | "clear" | "compact" | "fork";

export type SessionChange =
  | { kind: "session-start"; source: StartSource }
  /** `continues`: the same process goes on under a new session id. If "maybe", the start that follows tells. */
  | { kind: "session-end"; continues: boolean | "maybe" }
  /** A goodbye that the client also says between turns. The session ends only if its process does. */
  | { kind: "may-exit" }
  | { kind: "agent-start"; transcript?: Transcript }
  | ({ kind: "agent-stop" } & Outcome)
  /** The parent's call returned, and ties a sub-agent to the prompt it was given. */
  | Launch
  /**
   * The main agent gets a prompt, from the person or as word that a sub-agent in the background has finished.
   * `hearsNews`: an answer reaches the model, and is not shown to the person. `prompt` is only for the person's words.
   */
  | { kind: "prompted"; hearsNews?: boolean; prompt?: string; transcript?: Transcript }
  /** The agent waits for the person, at a permission prompt or a question. An answer could decide that prompt. */
  | Wait
  /**
   * A call has finished or the person has answered, so the wait is over. Where calls run side by side, `from` is the
   * message that a wait for this one would have.
   */
  | { kind: "went-on"; from?: string }
  /** The main agent has finished, failed or been interrupted. Nothing may be answered: that could keep it going. */
  | ({ kind: "turn-end" } & Outcome)
  | { kind: "entered"; path: string }
  | { kind: "left" }
  | { kind: "other" };

export type SessionEvent = Caller & SessionChange;

export interface CreateRequest extends Caller {
  name: string;
  /** Who the tree is for. A "person" asked at start-up; a "session" asked through a tool. */
  for: "person" | "session" | "sub-agent";
}

export interface NativeWorktrees {
  /** `agentId` is that of the sub-agent the tree is for, if the request tells. */
  readCreateRequest(payload: Payload): CreateRequest;
  /** The client's own worktree settings, which our hook must honour because it replaces native creation. */
  checkoutOptions(request: CreateRequest, mainCheckout: string | undefined): Promise<CheckoutOptions>;
  /** Text from the call that starts a sub-agent: the call in `payload`, or the one that started its sender. */
  launchText(payload: Payload): Promise<string | undefined>;
  /** What the parent said of the sub-agent that sends `payload`. */
  taskOf(payload: Payload): Promise<{ description?: string; name?: string }>;
}

/** One with a `fix` is a warning. */
interface SandboxFinding {
  detail: string;
  fix?: string;
}

export interface Sandbox {
  /** What the person must change when it keeps the command that has `env` from writing. */
  advice(env: Env, folders: Folders): string | undefined;
  /** The folder below `home` where the client's own trees must lie while its settings turn the sandbox on. */
  neededRoot?(home: string): Promise<string | undefined>;
  /** What its settings mean for leases. `mayUse` says whether the client's trees would go in such a folder. */
  findings(folders: Folders, mayUse: (folder: string) => boolean): Promise<SandboxFinding[]>;
}

export interface Agent {
  id: string;
  name: string;
  /** Whether an `ask` really reaches the person. */
  canAsk: boolean;

  /** The readers throw an Error that names the field when a payload lacks one. */
  readToolCall(payload: Payload): ToolCall;
  readSessionEvent(payload: Payload): SessionEvent;
  /** Adds what the payload leaves out, and the client's own files have. */
  completeEvent?(event: SessionEvent, payload: Payload): Promise<SessionEvent>;
  /** What to print on stdout. */
  formatObjection(objection: Objection, payload: Payload): string;
  formatContext(text: string, payload: Payload): string;

  /** The client's pid, for a client that tells its hooks and commands. */
  clientPid(env: Env): number | undefined;
  /** The folder in which the client was started, for a client that tells its hooks. */
  launchFolder?(env: Env): string | undefined;
  /** Set if `env` is that of a command this client runs. */
  recognise(env: Env): { sessionId: string | undefined; agentId: string | undefined } | undefined;
  /** The tool call that starts a sub-agent. `isolated` asks for the client's own worktree feature. */
  subAgentCall(task: { title: string; prompt: string; isolated: boolean }): { tool: string; input: Payload };

  nativeWorktrees?: NativeWorktrees;
  /** Loaded on demand, since the gate has no use for it. */
  sandbox?(): Promise<Sandbox>;
}
