import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { mention } from "../platform/next-action";
import { configFiles } from "./files";

/** For each ecosystem, the first lock file found decides. None of these commands rewrites its lock file. */
const INSTALLERS: Record<string, string>[] = [
  {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
  },
  {
    "uv.lock": "uv sync --frozen",
    "poetry.lock": "poetry install",
    "Pipfile.lock": "pipenv sync",
    "requirements.txt": "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
  },
  { "Cargo.lock": "cargo fetch --locked" },
  { "go.sum": "go mod download" },
  { "Gemfile.lock": "bundle install" },
  { "composer.lock": "composer install" },
  { "mix.lock": "mix deps.get" },
];

export function writeStarterConfig({ home, callerDir, mainCheckout }: Repository): { file: string; prepare: string[] } {
  const file = configFiles(home).repository;
  if (entryAt(file)) throw new TreewardError("CONFIG_EXISTS", `${file} already exists. It was left as it is.`);
  const isThere = ([lockFile]: [string, string]) => entryAt(join(mainCheckout ?? callerDir, lockFile));
  const prepare = INSTALLERS.flatMap((installers) => Object.entries(installers).find(isThere)?.[1] ?? []);
  writeFileSync(file, starterConfig(prepare), { flag: "wx" });
  return { file, prepare };
}

function starterConfig(prepare: string[]): string {
  return `# Every key is optional. Commands here run only after ${mention("trust")}.

[worktree]
# Run for each new worktree, ahead of time if there are spares. They get no variables of a lease.
${prepare.length > 0 ? "" : "# "}prepare = [${prepare.map((command) => JSON.stringify(command)).join(", ")}]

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
# [land]
# check = ["make test"]
`;
}
