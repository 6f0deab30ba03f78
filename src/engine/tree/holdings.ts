import { explain } from "../platform/errors";
import { plural, someOf } from "../platform/text";

type WorkKind =
  "edited" | "staged" | "untracked" | "operation" | "commits" | "repository" | "submodule" | "worktree" | "unknown";

/** Something that exists only in one tree, and that an unforced removal must not take. */
export interface Work {
  kind: WorkKind;
  summary: string;
  paths: string[];
}

interface Submodule {
  path: string;
  gitDir: string;
}

export interface Holdings {
  tip: string | null;
  branch: string | null;
  work: Work[];
  /** Everything a fresh checkout of `tip` would not give back, ignored files too. A path that is gone was deleted. */
  unique: string[];
  /** What git ignores, and the submodules. Of these, only what `unique` lists is saved. */
  settled: string[];
  /** The ignored files and folders among `unique`, each as git names it. */
  ignoredResults: string[];
  /** What goes with the tree, unsaved. */
  caches: string[];
  /** The submodules that `unique` holds whole. */
  submodules: Submodule[];
  /** Its index differs from HEAD, whether or not that counts as work. */
  hasStaged?: boolean;
  /** A submodule's repository holds something of its own. */
  uniqueModules: boolean;
}

export function noHoldings(): Holdings {
  return {
    tip: null,
    branch: null,
    work: [],
    unique: [],
    settled: [],
    ignoredResults: [],
    caches: [],
    submodules: [],
    uniqueModules: false,
  };
}

export function unknownHoldings(error: unknown): Holdings {
  const summary = `it could not be inspected: ${explain(error).message}`;
  return { ...noHoldings(), work: [{ kind: "unknown", summary, paths: [] }] };
}

export function found(kind: WorkKind, noun: string, paths: string[]): Work[] {
  return paths.length > 0 ? [{ kind, summary: plural(paths.length, noun), paths }] : [];
}

/** No rescue could hold it, so not even force removes the tree. */
export function isBeyondRescue({ kind }: Work): boolean {
  return kind === "worktree" || kind === "unknown";
}

export function describeWork(work: Work[], mostPaths = 3): string {
  return work
    .map(({ summary, paths }) => (paths.length > 0 ? `${summary} (${someOf(paths, mostPaths)})` : summary))
    .join("; ");
}
