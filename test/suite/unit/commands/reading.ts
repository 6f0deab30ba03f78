import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readCommand } from "../../../../src/engine/shell/read";

export const FIXTURES = join(import.meta.dir, "../../../fixtures/commands");
export const FILES = readdirSync(FIXTURES)
  .filter((file) => file.endsWith(".jsonl"))
  .sort();

/** The aliases of the repository that the labelled commands ran in. */
export const ALIASES = {
  wt: "worktree",
  wta: "worktree add",
  st: "status",
  shwt: '!f() { git worktree add "$1"; }; f',
};

export function read(command, context = {}) {
  return reading(command, context).operations;
}

export function reading(command, context = {}) {
  const gitAlias = (name) => (Object.hasOwn(ALIASES, name) ? ALIASES[name] : undefined);
  return readCommand(command, { dialect: "bash", cwd: "/r/app", env: { HOME: "/home/dev" }, gitAlias, ...context });
}

export function verdict(command, context = {}) {
  const governs = ({ kind, action }) => kind === "worktree" && action !== "unlock";
  return read(command, context).some(governs) ? "governed" : "free";
}

export function labelled(file) {
  const lines = readFileSync(join(FIXTURES, file), "utf8").trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line));
}

export function allLabelled() {
  return FILES.flatMap((file) => labelled(file));
}

export function dialectOf(file) {
  return file.startsWith("powershell") ? "powershell" : "bash";
}
