// A hook's stdin and stdout, without node:fs.

import { agentById, DEFAULT_AGENT } from "../agents/registry";
import { TreewardError } from "../engine/platform/errors";
import { spell } from "../engine/platform/next-action";
import { isObject, printable, printableMessage } from "../engine/platform/text";
import type { Payload } from "../engine/sessions/agent";
import type { Adapter } from "../engine/wiring/installer";

const MOST_PAYLOAD_BYTES = 32 * 1024 * 1024;

export class PayloadTooLarge extends Error {}

interface HookCall {
  agent: Adapter;
  /** `--project`, which stands in for the payload's folder. */
  project: string | undefined;
}

export function readHookFlags(args: string[]): HookCall {
  const flags = new Map<string, string | undefined>();
  const words = args.flatMap((word) => /^(--[a-z]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  for (let flag = words.shift(); flag !== undefined; flag = words.shift()) {
    if (!["--agent", "--project", "--session", "--json"].includes(flag)) throw new Error(`unknown argument ${flag}`);
    if (flag !== "--json") flags.set(flag, words.shift());
  }
  const agent = flags.has("--agent") ? agentById(flags.get("--agent") ?? "") : DEFAULT_AGENT;
  if (!agent) throw new Error(`unknown agent "${flags.get("--agent")}"`);
  return { agent, project: flags.get("--project") };
}

export async function readPayload(): Promise<Payload> {
  const text = await Bun.stdin.text();
  // A character takes three bytes at most, so an ordinary payload need not be measured.
  const isTooLarge = text.length > MOST_PAYLOAD_BYTES / 3 && Buffer.byteLength(text) > MOST_PAYLOAD_BYTES;
  if (isTooLarge) throw new PayloadTooLarge("the payload is over 32 MB");
  let payload: unknown;
  try {
    payload = JSON.parse(text);
  } catch (error) {
    throw new Error(`the payload on stdin is not JSON (${(error as Error).message})`);
  }
  if (!isObject(payload)) throw new Error("the payload on stdin is not a JSON object");
  return payload;
}

export async function answer(text: string): Promise<void> {
  await Bun.write(Bun.stdout, `${text}\n`);
}

export function tell(line: string): void {
  // Not console.error, which paints its text red.
  process.stderr.write(`${printableMessage(line)}\n`);
}

export function complain(error: unknown): void {
  const next = error instanceof TreewardError ? error.nextActions : [];
  const message = error instanceof Error ? error.message : String(error);
  tell(`treeward: ${message}`);
  for (const action of next) tell(printable(`next: ${spell(action)}`));
}
