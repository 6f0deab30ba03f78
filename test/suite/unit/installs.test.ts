import { expect, test } from "bun:test";
import { foldersFilledBy } from "../../../src/engine/tree/setup/installs";

test.each([
  ["npm ci", "node_modules"],
  ["cd web && CI=1 npm --prefix app install --no-audit; npm run build", "node_modules"],
  ["npx pnpm@9 --filter web i", "node_modules"],
  ["yarn --immutable", "node_modules"],
  ["yarn >/dev/null 2>&1", "node_modules"],
  ["yarn workspaces focus web", "node_modules"],
  ["npm -w web --loglevel error clean-install", "node_modules"],
  ["echo Installing; npm \\\n  ci # not global", "node_modules"],
  ['echo "Step #1" && npm ci', "node_modules"],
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
  "yarn --version && yarn build",
  "bundle -v; bundle exec rake",
  "pip --version",
  "go build ./...",
  "npm test # after npm ci",
  'node check.js || { echo "Run npm install first"; exit 1; }',
  "npm install -g pnpm && npm run build",
  "uv run --no-sync pytest",
  "pre-commit install",
  "bundle exec rake db:setup",
])("%s keeps every link", (command) => {
  expect(foldersFilledBy(command)).toEqual([]);
});
