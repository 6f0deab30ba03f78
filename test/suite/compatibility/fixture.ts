// A repository as one release left it, kept in test/fixtures/state-<version> without the machine that made it.

import { Database } from "bun:sqlite";
import * as fs from "node:fs";
import { basename, join } from "node:path";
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
  "pushed-lock": "app/.git/worktrees/pushed/locked",
  "pushed-marker": "app/.git/worktrees/pushed/treeward-lease",
};
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
/** What a rescue or a checkpoint saved is checked against its hashes, so it is copied as it is. */
const SAVED_FILE = /\/((rescues|checkpoints)\/\w+\/(files|git)|history\/files)\//;
const FILE_CLOCK_TICKS_MS = 50;

export const remoteOf = (box) => join(box.root, "remote.git");

/** Spares, steps and pushes are in the fixtures from 0.3.0 on, all of which have a remote. */
export const hasRemote = (folder) => fs.existsSync(join(folder, "remote.bundle"));

export function store(box, folder) {
  fs.rmSync(folder, { recursive: true, force: true });
  const anonymous = (text) =>
    text
      .replaceAll(BINARY, "@BINARY@")
      .replaceAll(box.root, "@ROOT@")
      .replace(/("scope": ?)"[^"]*"/g, '$1"another-machine"');
  for (const [name, place] of Object.entries(PARTS)) copy(box, join(box.root, place), join(folder, name), anonymous);
  box.git("bundle", "create", join(folder, "refs.bundle"), "--branches", "--glob=refs/treeward");
  box.git("-C", remoteOf(box), "bundle", "create", join(folder, "remote.bundle"), "--branches");
  box.write(join(folder, "git-config"), anonymous(box.read(".git/config")));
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
  if (hasRemote(folder)) {
    box.git("worktree", "add", join(box.trees, "pushed"), "agent/pushed");
    box.git("clone", "--bare", join(folder, "remote.bundle"), remoteOf(box));
    box.write(".git/config", local(box.read(join(folder, "git-config"))));
    box.git("fetch", "origin");
  }
  for (const [name, place] of Object.entries(PARTS)) {
    if (fs.existsSync(join(folder, name))) copy(box, join(folder, name), join(box.root, place), local);
  }
  if (hasRemote(folder)) checkOutSpare(box);
  return box;
}

/** Its tree is made anew, so the time since which nobody has been in it moves up to the present too. */
function checkOutSpare(box) {
  const [name] = fs.readdirSync(join(box.state, "spares"));
  const file = join(box.state, "spares", name);
  const spare = JSON.parse(box.read(file));
  box.git("worktree", "add", "--detach", "--lock", "--reason", `treeward spare ${spare.id}`, spare.path, spare.commit);
  Bun.sleepSync(FILE_CLOCK_TICKS_MS);
  box.write(file, { ...spare, seal: { ...spare.seal, at: Date.now() } });
}

function copy(box, from, to, edit) {
  if (fs.statSync(from).isDirectory()) {
    for (const name of fs.readdirSync(from)) copy(box, join(from, name), join(to, name), edit);
    return;
  }
  const isLog = basename(from) === "log.sqlite";
  box.write(to, isLog || SAVED_FILE.test(from) ? fs.readFileSync(from) : edit(box.read(from)));
  if (isLog) editLog(to, edit);
}

function editLog(file, edit) {
  using log = new Database(file);
  const columns = log
    .query("SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE c.type = 'TEXT'")
    .values();
  for (const [table, column] of columns) {
    for (const [text] of log.query(`SELECT DISTINCT ${column} FROM ${table} WHERE ${column} NOT NULL`).values()) {
      if (edit(text) !== text) log.run(`UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`, [edit(text), text]);
    }
  }
  // The old text would stay in the file's free pages.
  log.run("VACUUM");
}
