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

/** Git Bash and Cygwin spell `C:\src` as `/c/src` and `/cygdrive/c/src`. */
export function fromGitBash(text: string, rules: PathRules = path): string {
  if (rules.sep === "/") return text;
  return text.replace(/^(?:\/cygdrive)?\/([a-z])(?:\/|$)/i, (_, drive: string) => `${drive.toUpperCase()}:/`);
}

/** Equal for names that are the same where case is ignored. Upper case first turns `ſ` into `s` too. */
export function foldCase(text: string): string {
  return text.normalize().toUpperCase().toLowerCase();
}

/** No file that we look for lies deeper in its folder, and the limit keeps the work linear. */
const MOST_SPELLINGS = 8;

/** `text` itself, and then with ever more of its last parts in lower case. */
export function spellingsOf(text: string): string[] {
  if (foldCase(text) === text) return [text];
  const spellings = upwardsFrom(text).map((above) => above + foldCase(text.slice(above.length)));
  return [...new Set(spellings.take(MOST_SPELLINGS))];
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

/** The working directory. Once that has been deleted, only the shell remembers where it was. */
export function workingFolder(): string {
  try {
    return process.cwd();
  } catch (error) {
    if (!process.env.PWD) throw error;
    return process.env.PWD;
  }
}
