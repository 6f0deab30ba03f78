import { expect, test } from "bun:test";
import { foldersFilledBy } from "../../../src/engine/tree/setup/installs";

test.each([
  ["npm ci", "node_modules"],
  ["cd web && CI=1 npm --prefix app install --no-audit; npm run build", "node_modules"],
  ["npx pnpm@9 --filter web i", "node_modules"],
  ["yarn --immutable", "node_modules"],
  ["sh -c 'bun install'", "node_modules"],
  [".venv/bin/pip install -e .", ".venv"],
  ["python3 -m pip install -r requirements.txt", ".venv"],
  ["python3 -m venv .venv", ".venv"],
  ["uv run manage.py migrate", ".venv"],
  ["composer install", "vendor"],
  ["mix deps.get", "deps"],
])("%s installs into %s", (command, folder) => {
  expect(foldersFilledBy(command)[0]).toBe(folder);
});

test.each([
  "npm run db:migrate",
  "npm run install",
  "pnpm exec playwright install",
  "pnpm playwright install chromium",
  "npx playwright install",
  "yarn build",
  "which yarn",
  "npm install -g pnpm && npm run build",
  "uv run --no-sync pytest",
  "pre-commit install",
  "bundle exec rake db:setup",
])("%s keeps every link", (command) => {
  expect(foldersFilledBy(command)).toEqual([]);
});
