// The programs that `prepare` starts. A spare that another version of one has prepared is out of date.

import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { canonical, entryAt, readText } from "../../platform/files";
import { digest } from "../../platform/ids";
import { mapLimited } from "../../platform/parallel";
import { runWithin } from "../../platform/run-program";

/** These are often shims that stay the same while the version behind them changes, and are safe to ask for that. */
const TELL_THEIR_VERSION =
  /^(node|npm|pnpm|yarn|bun|deno|python[\d.]*|pip3?|uv|poetry|pipenv|cargo|go|ruby|bundle|php|composer|mix|mvn|gradle|swift|dotnet|dart)$/;
/** In the home folder, these say which version a shim starts. */
// biome-ignore format: a plain list
const CHOICES_OF_VERSION = [
  ".tool-versions", ".config/mise/config.toml", ".pyenv/version", ".rbenv/version", ".nodenv/version",
  ".volta/tools/user/platform.json",
];
const MOST_SCRIPT_BYTES = 64 * 1024;
const ASKING_MS = 10_000;
/** Other lines, such as a greeting or the time, may differ from one answer to the next. */
const LINE_WITH_VERSION = /^.*(?<![\d:])\d+\.\d.*$/gm;
const START_OF_COMMAND = /(?:^|[;&|(\n])\s*(?:(?:env|exec|time|then|do|else|\w+=\S*)\s+)*([\w./+-]+)(?![\w=])/g;

/** Each program's file, and that of the interpreter in its first line. This starts nothing, so a claim can afford it. */
export function programFiles(commands: string[]): string[] {
  return programsIn(commands).flatMap((name) => {
    const file = onPath(name);
    return [file, file && interpreterOf(file)].flatMap((path) => {
      const entry = path && entryAt(canonical(path));
      return path && entry ? `${canonical(path)} ${entry.size} ${entry.mtimeMs}` : [];
    });
  });
}

/** These also cover the programs that `prepare` starts only by way of another, such as `make`. */
export function chosenVersions(commands: string[]): (string | undefined)[] {
  if (commands.length === 0) return [];
  const read = (name: string) => readText(join(homedir(), name));
  // The rest of rustup's file changes for other reasons: even pip makes it, by asking for `rustc --version`.
  const rustToolchain = /^default_toolchain\b.*/m.exec(read(".rustup/settings.toml") ?? "")?.[0];
  return [...CHOICES_OF_VERSION.map(read), rustToolchain];
}

/** What they say of themselves. Only the background has the time to ask them all. */
export async function programVersions(commands: string[]): Promise<string> {
  return digest(JSON.stringify(await versionsOf(programsToAsk(commands))));
}

/** The same of those that may be shims, whose files tell nothing. A claim has to ask these. */
export function shimVersions(commands: string[]): Promise<string[]> {
  return versionsOf(programsToAsk(commands).filter(mayBeShim));
}

/** With their interpreters, since npm stays the same under another Node.js. */
function programsToAsk(commands: string[]): string[] {
  const files = programsIn(commands).flatMap((name) => onPath(name) ?? []);
  const all = new Set(files.flatMap((file) => [file, interpreterOf(file) ?? []].flat()));
  return [...all].filter((file) => TELL_THEIR_VERSION.test(nameOf(file)));
}

/**
 * A shim is a shell script or a binary, apart from Corepack's. A script in any other language is the tool itself, and
 * would be slow to ask.
 */
function mayBeShim(file: string): boolean {
  const interpreter = interpreterOf(file);
  return !interpreter || nameOf(interpreter).endsWith("sh") || /\b(corepack|shims)\b/.test(canonical(file));
}

function versionsOf(files: string[]): Promise<string[]> {
  // Away from the project, whose own choice of a version is in its manifests, and from any folder in which
  // another user could leave a `.yarnrc.yml` that names a program. Corepack would download a default to answer.
  const options = { cwd: "/", env: { ...process.env, COREPACK_ENABLE_NETWORK: "0" }, timeoutMs: ASKING_MS };
  return mapLimited(files, async (file) => {
    // Only a shell can start a script that has no `#!` line, so `prepare` may work although this does not.
    const answer = await runWithin([file, nameOf(file) === "go" ? "version" : "--version"], options).catch(() => null);
    return answer?.stdout.match(LINE_WITH_VERSION)?.join("\n") ?? "";
  });
}

/** A relative folder on PATH would lead into whichever checkout the spawn was started in. */
function onPath(name: string): string | null {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return Bun.which(name, { PATH: folders.join(delimiter), cwd: "/" });
}

function nameOf(file: string): string {
  return basename(file).replace(/\.(exe|cmd|bat)$/i, "");
}

/** Scripts in the tree are left out: they are tracked files, so the watch on what `prepare` reads covers them. */
function programsIn(commands: string[]): string[] {
  const names = commands.flatMap((command) => Array.from(command.matchAll(START_OF_COMMAND), ([, name = ""]) => name));
  return [...new Set(names)].filter((name) => isAbsolute(name) || !name.includes("/"));
}

function interpreterOf(file: string): string | null {
  const isScript = (entryAt(canonical(file))?.size ?? 0) < MOST_SCRIPT_BYTES;
  const name = isScript && /^#!\s*(?:\S*\/env\s+(?:-\S+\s+)*)?(\S+)/.exec(readText(file) ?? "")?.[1];
  return name ? onPath(name) : null;
}
