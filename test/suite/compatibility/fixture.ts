// A repository as one release left it, kept in test/fixtures/state-<version> without the machine that made it.

import * as fs from "node:fs";
import { join } from "node:path";
import { BINARY, PROJECT_DIR, sandbox } from "../../support/sandbox";

export const FIXTURES = join(PROJECT_DIR, "test/fixtures");

/** Each part's name in the fixture, and its place below the sandbox's root. */
const PARTS = {
  state: "app/.git/treeward",
  reports: "app/.treeward/_runtime",
  "claude-settings.json": "app/.claude/settings.local.json",
  "git-exclude": "app/.git/info/exclude",
  "user-config.toml": "home/.config/treeward/config.toml",
  "live-lock": "app/.git/worktrees/live-dev/locked",
  "live-marker": "app/.git/worktrees/live-dev/treeward-lease",
};
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

export function store(box, folder) {
  fs.rmSync(folder, { recursive: true, force: true });
  const anonymous = (text) =>
    text
      .replaceAll(BINARY, "@BINARY@")
      .replaceAll(box.root, "@ROOT@")
      .replace(/"scope": "[^"]*"/g, '"scope": "another-machine"');
  for (const [name, place] of Object.entries(PARTS)) copy(box, join(box.root, place), join(folder, name), anonymous);
  box.git("bundle", "create", join(folder, "refs.bundle"), "--branches", "--glob=refs/treeward");
  box.write(join(folder, "written-at"), new Date().toISOString());
}

/** Times are moved up to the present, so that nothing has expired however old the fixture is. */
export function open(folder) {
  const box = sandbox();
  const age = Date.now() - Date.parse(box.read(join(folder, "written-at")));
  const local = (text) =>
    text
      .replaceAll("@BINARY@", BINARY)
      .replaceAll("@ROOT@", box.root)
      .replace(TIMESTAMP, (time) => new Date(Date.parse(time) + age).toISOString());
  box.git("fetch", "--update-head-ok", join(folder, "refs.bundle"), "+refs/*:refs/*");
  box.git("reset", "--hard");
  box.git("worktree", "add", join(box.trees, "live-dev"), "agent/live-dev");
  for (const [name, place] of Object.entries(PARTS)) copy(box, join(folder, name), join(box.root, place), local);
  return box;
}

/** What a rescue or a checkpoint saved is checked against its hashes, so it is copied as it is. */
function copy(box, from, to, edit) {
  if (fs.statSync(from).isDirectory()) {
    for (const name of fs.readdirSync(from)) copy(box, join(from, name), join(to, name), edit);
  } else {
    box.write(
      to,
      /\/(rescues|checkpoints)\/\w+\/(files|git)\//.test(from) ? fs.readFileSync(from) : edit(box.read(from)),
    );
  }
}
