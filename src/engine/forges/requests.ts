// What is the same about requests on every forge.

import * as z from "zod/mini";
import type { Forge, ForgeRequest } from "./forge";

export type Wanted = Parameters<Forge["look"]>[0];

const LATEST_FEW = 5;
/** Keeps a query well within what GitHub and GitLab accept. */
const BATCH = 50;

/** These end up on a terminal, and among git's arguments. */
export const webUrl = z.string().check(z.regex(/^https?:\/\/[^\s\p{Cc}]+$/u));
export const commitId = z.string().check(z.regex(/^[\da-f]{40,64}$/));

/** A GraphQL connection, as a list. */
export function nodes<Node>(node: z.ZodMiniType<Node>) {
  return z.pipe(
    z.object({ nodes: z.array(z.nullable(node)) }),
    z.transform((connection) => connection.nodes.filter((each) => each !== null)),
  );
}

export function batchesOf({ numbers, branches }: Wanted): Wanted[] {
  const length = Math.ceil(Math.max(numbers.length, branches.length) / BATCH);
  return Array.from({ length }, (_, index) => ({
    numbers: numbers.slice(index * BATCH, (index + 1) * BATCH),
    branches: branches.slice(index * BATCH, (index + 1) * BATCH),
  }));
}

/** Each wanted one once, the newest first. `ourBranch` is undefined for a request from somebody else's repository. */
export function pickWanted<Found extends { number: number }>(
  found: Found[],
  { numbers, branches }: Wanted,
  ourBranch: (request: Found) => string | undefined,
): Found[] {
  const all = [...new Map(found.map((each) => [each.number, each])).values()].sort((a, b) => b.number - a.number);
  const byBranch = Map.groupBy(all, ourBranch);
  const latest = branches.flatMap((branch) => byBranch.get(branch)?.slice(0, LATEST_FEW) ?? []);
  const picked = new Set([...numbers, ...latest.map(({ number }) => number)]);
  return all.filter(({ number }) => picked.has(number));
}

export function ownFailures(onHead: string[], onBase: string[]): ForgeRequest["ownFailures"] {
  return [...new Set(onHead).difference(new Set(onBase))];
}

export function oneLine(title: string): string {
  return title.replace(/[\s\p{Cc}]+/gu, " ").trim();
}
