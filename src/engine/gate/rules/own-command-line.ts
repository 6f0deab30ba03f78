// As much of treeward's own command line as the gate needs, read without loading the CLI.

import { resolve } from "node:path";
import type { TreewardCall } from "../../shell/operations";

const SWITCHES = /^--(json|force|help|dry-run|yes|all|keep-failed)$|^-\w$|=/;

export interface OwnCommand {
  /** Whether it is the command of that name. A word that cannot be read may be any but the last. */
  is(name: string): boolean;
  has(flag: string): boolean;
  isForced: boolean;
  dir: string | undefined;
  rid: string | undefined;
  /** Undefined for the lease one stands in; null if it cannot be read. */
  lease: string | undefined | null;
  repeats: boolean;
}

export function readOwnCommand({ args, dir, repeats }: TreewardCall): OwnCommand {
  const words: (string | undefined)[] = [];
  const flags = new Map<string, string | undefined>();
  const queue = args.includes("--") && args.some(runsACommand) ? args.slice(0, args.indexOf("--")) : [...args];
  while (queue.length > 0) {
    const word = queue.shift();
    if (word === "--") words.push(...queue.splice(0));
    else if (!word?.startsWith("-")) words.push(word);
    else if (SWITCHES.test(word)) flags.set(word.replace(/=.*/s, ""), word.slice(word.indexOf("=") + 1));
    else flags.set(word, queue.shift());
  }
  const project = flags.has("--project") ? flags.get("--project") : ".";
  const named = flags.has("--lease-id") ? [flags.get("--lease-id")] : words.slice(2, 3);
  return {
    is(name) {
      const wanted = name.split(" ");
      return wanted.every((word, at) => word === words[at] || (words[at] === undefined && at < wanted.length - 1));
    },
    has: (flag) => flags.has(flag),
    isForced: flags.has("--force") || flags.has("-f"),
    dir: dir === undefined || project === undefined ? undefined : resolve(dir, project),
    rid: flags.get("--rid"),
    lease: named.length === 0 ? undefined : (named[0] ?? null),
    repeats,
  };
}

function runsACommand(word: string | undefined): boolean {
  return word === "exec" || word === "dispatch";
}
