// What the three tools have in common: a login for a host, an `api` command, and the ways in which a call fails.

import * as z from "zod/mini";
import { TreewardError } from "../platform/errors";
import type { CommandLine } from "../platform/next-action";
import { printable } from "../platform/text";
import { timestamp } from "../platform/units";
import type { Address } from "./address";
import type { Forge } from "./forge";
import { type Environment, type Output, type RunOptions, run } from "./run";

export interface Tool {
  name: "gh" | "glab" | "tea";
  /**
   * Hosts whose name says that they are this tool's. The name only decides which tool is tried first, and named in
   * advice.
   */
  hostNames: RegExp;
  logIn(host: string): CommandLine;
  /** Undefined unless the tool is meant for that host. It uses no network. */
  locate(address: Address, deadline: number): Promise<Place | undefined>;
  /** `headPath` is the repository that holds our branches. */
  connect(place: Place, headPath: string, timeoutMs: number): Forge;
}

/** A repository, as its tool reaches it. */
export interface Place {
  host: string;
  path: string;
  /** The name under which the tool keeps its login. */
  login: string;
  env?: Environment;
}

export interface Answer {
  status: number;
  headers: Headers;
  body: string;
}

/** A write that is cut off may or may not have happened, so it is given at least this long. */
const WRITE_MS = 60_000;
const LOW_QUOTA = 0.1;
const LONGEST_QUOTE = 300;
const HTTP_HEAD = /^HTTP\/[\d.]+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/m;

/** The calls that one question to a forge takes. They share a deadline. */
export class Exchange {
  private readonly deadline: number;

  constructor(
    private readonly tool: Tool,
    private readonly place: Place,
    timeoutMs: number,
  ) {
    this.deadline = Date.now() + timeoutMs;
  }

  static forWriting(tool: Tool, place: Place, timeoutMs: number): Exchange {
    return new Exchange(tool, place, Math.max(WRITE_MS, timeoutMs));
  }

  run(args: string[], options?: Pick<RunOptions, "input" | "files">): Promise<Output> {
    return run(this.tool.name, args, { ...options, env: this.place.env, deadline: this.deadline });
  }

  /** Whatever the server answered. The exit code does not tell: tea's is 0 for a 401, and gh's is 1 for half a 200. */
  async api(args: string[], options?: Pick<RunOptions, "input" | "files">): Promise<Answer> {
    const { stdout, stderr } = await this.run(["api", "--include", ...args], options);
    // tea prints the head apart from the body.
    const head = HTTP_HEAD.exec(stdout) ?? HTTP_HEAD.exec(stderr);
    if (!head) throw this.failure(stderr);
    const fields = [...(head[2] ?? "").matchAll(/^([\w-]+): ([ -~]*)/gm)];
    const headers = new Headers(fields.map(([, name = "", value = ""]): [string, string] => [name, value]));
    return { status: Number(head[1]), headers, body: stdout.replace(head[0], "") };
  }

  /** For gh and glab, which take a whole body. */
  send(method: string, endpoint: string, body: object): Promise<Answer> {
    const args = [`--method=${method}`, "--header=Content-Type: application/json", "--input=-", endpoint];
    return this.api(args, { input: JSON.stringify(body) });
  }

  read<Shape>({ status, body }: Answer, schema: z.ZodMiniType<Shape>): Shape {
    const content = parseJson(body);
    if (status >= 300) throw this.failure(`HTTP ${status} ${complaintIn(content)}`);
    const parsed = schema.safeParse(content);
    if (parsed.success) return parsed.data;
    throw this.failure(complaintIn(content) || "The answer was not in the form that treeward knows.");
  }

  failure(words: string): TreewardError {
    const { host } = this.place;
    const said = printable(words.replace(/\s+/g, " ").trim().slice(0, LONGEST_QUOTE));
    const failed = (what: string) => new TreewardError("FORGE_FAILED", `${what}\n${said}`.trim());
    if (/HTTP 401|auth login|invalid token/i.test(said)) return loggedOut(this.tool, host);
    if (/HTTP 429|rate limit/i.test(said)) return failed(`${host} is limiting this account's calls. Try again later.`);
    if (/HTTP 5\d\d|dial (tcp|unix)|error connecting/i.test(said)) return failed(`${host} is down or out of reach.`);
    return failed(`The call to ${host} through ${this.tool.name} failed.`);
  }
}

export function loggedOut(tool: Tool, host: string): TreewardError {
  return new TreewardError("FORGE_FAILED", `${tool.name} is not logged in to ${host}.`, [tool.logIn(host)]);
}

export function quietUntil(remaining: number, limit: number, renewedAt: number): string | undefined {
  return remaining < limit * LOW_QUOTA && renewedAt > 0 ? timestamp(renewedAt) : undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const complaintSchema = z.object({
  message: z.optional(z.unknown()),
  errors: z.catch(z.array(z.object({ message: z.string() })), []),
});

function complaintIn(content: unknown): string {
  const { message = [], errors = [] } = complaintSchema.safeParse(content).data ?? {};
  return [message, errors.map((error) => error.message)]
    .flat()
    .map((part) => (typeof part === "string" ? part : JSON.stringify(part)))
    .join(" ");
}
