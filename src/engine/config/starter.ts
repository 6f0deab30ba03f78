import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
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

export function writeStarterConfig({ home, callerDir, mainCheckout }: Repository): { file: string; setup: string[] } {
  const file = configFiles(home).repository;
  if (entryAt(file)) throw new TreewardError("CONFIG_EXISTS", `${file} already exists. It was left as it is.`);
  const isThere = ([lockFile]: [string, string]) => entryAt(join(mainCheckout ?? callerDir, lockFile));
  const setup = INSTALLERS.flatMap((installers) => Object.entries(installers).find(isThere)?.[1] ?? []);
  writeFileSync(file, starterConfig(setup), { flag: "wx" });
  return { file, setup };
}

function starterConfig(setup: string[]): string {
  return `# Every key is optional. Commands here run only after \`treeward trust\`.

[worktree]
# Run in each new worktree, after the ignored files named in .worktreeinclude are copied.
${setup.length > 0 ? "" : "# "}setup = [${setup.map((command) => JSON.stringify(command)).join(", ")}]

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

# What the combined work must pass before \`treeward worktree land\` moves a branch.
# [land]
# check = ["make test"]
`;
}
