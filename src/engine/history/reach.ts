// Which paths of a checkout a command names, and what it does to them.

import { foldersAbove } from "../platform/paths";
import type { Content, Discard } from "../shell/risks";

/** One `Discard`, with its path relative to the top of the checkout, which is "". */
export interface Reach extends Omit<Discard, "kind" | "dir"> {
  /** Git does it, and reads patterns in its own way. */
  byGit?: boolean;
}

/** Finds the reaches that concern a path in a few look-ups, however many files a command names. */
export class Reaches {
  private readonly at: Map<string, { reach: Reach; names(below: string, path: string): boolean }[]>;
  private readonly below = new Map<string, Reach[]>();

  constructor(readonly all: Reach[]) {
    this.at = Map.groupBy(
      all.map((reach) => ({ reach, names: matcherFor(reach) })),
      ({ reach }) => reach.path,
    );
    for (const reach of all) {
      for (const folder of foldersAbove(reach.path)) {
        if (!this.below.get(folder)?.push(reach)) this.below.set(folder, [reach]);
      }
    }
  }

  /** Those that take `path`, which is all of `contents`. */
  taking(path: string, contents: Content[]): Reach[] {
    return this.around(path).flatMap(({ reach, names }) => {
      const below = path.slice((reach.path && reach.path.length + 1) || 0);
      return takesAll(reach, contents) && names(below, path) ? reach : [];
    });
  }

  /** Where to look for what they take of `folder`. A guess at the whole checkout is not worth a search. */
  startsIn(folder: string, contents: Content[]): string[] {
    const isSure = (reach: Reach) => !(reach.isGuess && reach.path === "") && takesAll(reach, contents);
    if (this.around(folder).some(({ reach }) => isSure(reach))) return [folder];
    return (this.below.get(folder) ?? []).filter(isSure).map(({ path }) => path);
  }

  private around(path: string) {
    return ["", ...foldersAbove(path), path].flatMap((top) => this.at.get(top) ?? []);
  }
}

function takesAll({ takes }: Reach, contents: Content[]): boolean {
  return contents.every((content) => takes.includes(content));
}

function matcherFor({ pattern, isGuess, onlyFiles, byGit, spares = [] }: Reach) {
  // To git, a wildcard matches a slash too.
  const spelled = (text: string) => (byGit ? text.replaceAll("/", "\x01") : text);
  const glob = pattern === undefined ? undefined : new Bun.Glob(spelled(pattern));
  // A negation takes back what another pattern spared, and sparing too little costs only a copy.
  const spared = spares.some((spare) => spare.startsWith("!")) ? [] : spares.map(asIgnoreGlob);
  const withFolders = (path: string) => [path, ...foldersAbove(path)];
  return (below: string, path: string): boolean => {
    if (spared.some((spare) => withFolders(path).some((name) => spare.match(name)))) return false;
    if (isGuess) return true;
    if (!glob) return below === "" || !onlyFiles;
    return below !== "" && (onlyFiles ? [below] : withFolders(below)).some((name) => glob.match(spelled(name)));
  };
}

/** As in a `.gitignore`, a pattern with no slash before its end fits at any depth. */
function asIgnoreGlob(pattern: string): Bun.Glob {
  const anchored = /\/./.test(pattern) ? pattern.replace(/^\//, "") : `**/${pattern}`;
  return new Bun.Glob(anchored.replace(/\/$/, "/**").replace(/[{}]/g, "\\$&"));
}
