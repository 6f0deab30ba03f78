// The first treeward.toml and .worktreeinclude of a repository, from the projects at its top and one folder down.

import { readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { TreewardError } from "../platform/errors";
import { entryAt, listFolder } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { gitRecords, tryGit } from "../platform/git/run";
import { mention } from "../platform/next-action";
import { decodeText, printable, quoteForSh } from "../platform/text";
import type { ProjectFolder } from "./ecosystems";
import { ECOSYSTEMS } from "./ecosystems";
import { configFiles } from "./files";

const NO_PROJECTS =
  /^(\..*|node_modules|vendor|third[-_]party|examples?|samples?|templates?|fixtures|tests?|testdata|docs?|bench(es|marks?)?|fuzz)$/i;
const LOCK_FILE = /[.-]lock(b|\.json|\.yaml)?$|^npm-shrinkwrap\.json$/;
const ENV_FILE = /^\.env(\.(?!example|sample|template)[\w.-]+)?$/;

interface Starter {
  file: string;
  prepare: string[];
  check: string[];
  /** What it wrote to a new `.worktreeinclude`. */
  included: string[];
}

export async function writeStarterConfig({ home, callerDir, mainCheckout }: Repository): Promise<Starter> {
  const file = configFiles(home).repository;
  if (entryAt(file)) throw new TreewardError("CONFIG_EXISTS", `${file} already exists. It was left as it is.`);
  const top = mainCheckout ?? callerDir;
  const folders = await foldersOf(top);
  const { prepare, check } = commandsFor(folders);
  writeFileSync(file, starterConfig(prepare, check), { flag: "wx" });

  const includeFile = join(top, ".worktreeinclude");
  const envFiles = [...folders].flatMap(([path, { names, has }]) =>
    names.flatMap((name) =>
      ENV_FILE.test(name) && !has(name) && entryAt(join(top, path, name))?.isFile() ? posix.join("/", path, name) : [],
    ),
  );
  const included =
    mainCheckout && !entryAt(includeFile) ? envFiles.map((path) => path.replace(/[\\*?[]/g, "\\$&")) : [];
  if (included.length > 0)
    writeFileSync(includeFile, ["# Ignored files that each new worktree gets a copy of.", ...included, ""].join("\n"), {
      flag: "wx",
    });
  return { file, prepare, check, included };
}

/** By their paths. That of the top is "". */
async function foldersOf(top: string): Promise<Map<string, ProjectFolder>> {
  const isOwnFolder = (name: string) =>
    !NO_PROJECTS.test(name) &&
    printable(name) === name &&
    entryAt(join(top, name))?.isDirectory() &&
    !entryAt(join(top, name, ".git"));
  const ignoredAmong = async (paths: string[]) => {
    const { stdout } = await tryGit(top, ["check-ignore", "-z", "--stdin"], {
      input: paths.map((path) => `./${path}\0`).join(""),
    });
    return new Set(stdout.split("\0").map((path) => path.slice("./".length)));
  };
  const below = listFolder(top).filter(isOwnFolder).sort();
  const paths = ["", ...new Set(below).difference(await ignoredAmong(below))];
  const entries = paths.flatMap((path) => listFolder(join(top, path)).map((name) => posix.join(path, name)));
  const locks = entries.filter((path) => LOCK_FILE.test(posix.basename(path)));
  const tracked =
    locks.length > 0 ? await gitRecords(top, ["--literal-pathspecs", "ls-files", "-z", "--", ...locks]) : [];
  const leftBehind = (await ignoredAmong(entries)).union(new Set(locks).difference(new Set(tracked)));
  return new Map(
    paths.map((path) => {
      const names = listFolder(join(top, path)).sort();
      const sees = (name: string) => names.includes(name);
      const has = (name: string) => sees(name) && !leftBehind.has(posix.join(path, name));
      const read = (name: string) =>
        has(name) && entryAt(join(top, path, name))?.isFile() ? decodeText(readFileSync(join(top, path, name))) : "";
      return [path, { names, sees, has, read }];
    }),
  );
}

function commandsFor(folders: Map<string, ProjectFolder>): Pick<Starter, "prepare" | "check"> {
  const projects = ECOSYSTEMS.flatMap((ecosystem) => {
    const found = [...folders].flatMap(([path, folder]) => {
      const commands = ecosystem(folder);
      return commands ? { path, ...commands } : [];
    });
    // A project at the top looks after the members of its workspace.
    return found.filter(({ path, isLocked }) => path === "" || isLocked || found[0]?.path !== "");
  });
  const all = (kind: "prepare" | "check") =>
    projects.flatMap(({ path, [kind]: command }) =>
      !command ? [] : path ? `cd ${quoteForSh(`./${path}`)} && ${command}` : command,
    );
  const byMake = /^test *:/m.test(folders.get("")?.read("Makefile") ?? "") ? ["make test"] : [];
  return { prepare: all("prepare"), check: all("check").length > 0 ? all("check") : byMake };
}

function listed(key: string, commands: string[], example: string[] = []): string {
  const shown = commands.length > 0 ? commands : example;
  return `${commands.length > 0 ? "" : "# "}${key} = [${shown.map((command) => JSON.stringify(command)).join(", ")}]`;
}

function starterConfig(prepare: string[], check: string[]): string {
  return `# Every key is optional. Commands here run only after ${mention("trust")}.

[worktree]
# Run for each new worktree, ahead of time if there are spares. They get no variables of a lease.
${listed("prepare", prepare)}

# How many worktrees to keep checked out and prepared, so that a spawn is instant. Each takes a worktree's disk space.
spares = 2

# Run last in each new worktree, with its lease's variables.
# setup = ['echo "Ready in $TREEWARD_PATH"']

# Where a new worktree starts: "fresh" is the remote's trunk, and "head" is the commit that you are on.
# base = "fresh"

# How long a lease lasts without activity.
# ttl = "30m"

# Each name gets a port of its own in every worktree; env_file hands them to dev servers.
# ports = ["PORT"]
# env_file = ".env.local"

# Ignored paths never worth saving, besides node_modules, dist, target and the like.
# caches = [".cache"]

# Made with each worktree, and destroyed with it.
# [worktree.resources.db]
# create = 'createdb "$TREEWARD_SLUG"'
# destroy = 'dropdb --if-exists "$TREEWARD_SLUG"'

# What the combined work must pass before ${mention("land")} moves a branch.
${check.length > 0 ? "" : "# "}[land]
${listed("check", check, ["make test"])}
`;
}
