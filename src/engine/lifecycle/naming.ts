import { join } from "node:path";
import type { Project } from "../config/project";
import { entryAt } from "../platform/files";
import { HEADS, type Ref } from "../platform/git/refs";
import { registrations } from "../platform/git/worktrees";
import type { Lease } from "../state/lease";

/** One path segment that is also a valid end of a branch name, on every platform. */
export function flatten(name: string): string {
  const flat = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}_.-]+|\.{2,}/gu, "-")].slice(0, 60).join("");
  const trimmed = flat.replace(/^[-.]+|[-.]+$/g, "").replace(/\.lock$/, "-lock");
  return trimmed.replace(/^(con|prn|aux|nul|com\d|lpt\d|HEAD)(?=\.|$)/i, "$1_") || "tree";
}

/** Tells whether a path is free of files, of git's records and of leases. Case is ignored, as on macOS. */
export function pathChecker(project: Project, live: Lease[]): (path: string) => boolean {
  const taken = new Set([...live, ...registrations(project)].map(({ path }) => path.toLowerCase()));
  return (path) => !taken.has(path.toLowerCase()) && !entryAt(path);
}

/** Git cannot have both `a` and `a/b`, so each blocks the other. */
export function branchChecker(refs: Ref[], live: Lease[]): (branch: string) => boolean {
  const existing = refs.flatMap(({ name }) => (name.startsWith(HEADS) ? name.slice(HEADS.length) : []));
  const taken = [...existing, ...live.flatMap(({ branch }) => branch ?? [])].map((name) => `${name.toLowerCase()}/`);
  return (branch) => {
    const wanted = `${branch.toLowerCase()}/`;
    return !taken.some((name) => name.startsWith(wanted) || wanted.startsWith(name));
  };
}

/** `name`, or `name-2` and so on. */
export function firstFree(name: string, isFree: (name: string) => boolean): string {
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? name : `${name}-${count}`;
    if (isFree(candidate)) return candidate;
  }
}

export function choosePath(project: Project, root: string, name: string, live: Lease[]): string {
  return firstFree(join(root, flatten(name)), pathChecker(project, live));
}

/** The folder and the branch share one name, which neither has yet. */
export function choosePlace(
  project: Project,
  { root, name, refs, live }: { root: string; name: string; refs: Ref[]; live: Lease[] },
): { path: string; branch: string } {
  const [isFreePath, isFreeBranch] = [pathChecker(project, live), branchChecker(refs, live)];
  const { branchPrefix } = project.config;
  const isBlocked = refs.some((ref) => (HEADS + branchPrefix).toLowerCase().startsWith(`${ref.name.toLowerCase()}/`));
  const prefix = isBlocked ? branchPrefix.replaceAll("/", "-") : branchPrefix;
  const free = firstFree(flatten(name), (flat) => isFreePath(join(root, flat)) && isFreeBranch(prefix + flat));
  return { path: join(root, free), branch: prefix + free };
}
