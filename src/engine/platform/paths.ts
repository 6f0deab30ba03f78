import path from "node:path";

type PathRules = Pick<typeof path, "relative" | "isAbsolute" | "sep">;

/** Whether `child` is `parent` or lies below it, judged by the text alone. */
export function isWithin(parent: string, child: string, rules: PathRules = path): boolean {
  const route = rules.relative(parent, child);
  return route !== ".." && !route.startsWith(`..${rules.sep}`) && !rules.isAbsolute(route);
}

/** `dir`, its parent, and so on up to the file system's root. */
export function* upwardsFrom(dir: string): Generator<string> {
  for (let current = dir; ; current = path.dirname(current)) {
    yield current;
    if (path.dirname(current) === current) return;
  }
}

export function homeDir(): string {
  return process.env.HOME || process.env.USERPROFILE || require("node:os").homedir();
}

export function expandHome(text: string): string {
  return /^~($|[/\\])/.test(text) ? path.join(homeDir(), text.slice(1)) : text;
}

/** Git writes and reads paths with forward slashes on every platform. */
export function withForwardSlashes(text: string, rules: PathRules = path): string {
  return text.replaceAll(rules.sep, "/");
}

/** Of a relative path as git spells it, the topmost first. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Tells whether a relative path is one of `tops`, or lies below one. "" is above all. */
export function isUnder(tops: string[]): (path: string) => boolean {
  const set = new Set(tops);
  return (path) => set.has(path) || set.has("") || foldersAbove(path).some((folder) => set.has(folder));
}
