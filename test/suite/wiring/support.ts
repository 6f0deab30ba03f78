import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { BINARY } from "../../support/sandbox";

export const LOCAL = ".claude/settings.local.json";
export const DENY_RULE = "Skill(superpowers:using-git-worktrees)";
export const RAW_ADD = "git worktree add ../raw";

export const userFile = (box, path) => join(box.home, path);
export const settingsIn = (box, file = LOCAL) => JSON.parse(box.read(file).trimStart());

export function editSettings(box, edit, file = LOCAL) {
  const settings = settingsIn(box, file);
  edit(settings);
  box.write(file, JSON.stringify(settings, null, 2));
}

/** Runs the first hook of an event as a client does: the rendered command, in a shell. */
export function callHook(box, file, event, payload, options = {}) {
  const { command } = settingsIn(box, file).hooks[event][0].hooks[0];
  const stdin = { session_id: "s1", cwd: box.repo, hook_event_name: event, ...payload };
  return box.exec(["/bin/sh", "-c", command], { stdin, ...options });
}

/** A second treeward, which can be moved or deleted. */
export function copyOfBinary(box, path = "elsewhere/treeward") {
  const copy = join(box.root, path);
  fs.mkdirSync(dirname(copy), { recursive: true });
  fs.copyFileSync(BINARY, copy, fs.constants.COPYFILE_FICLONE);
  return copy;
}

export function grantOneAdd(box) {
  box.data(["worktree", "auth", "grant", "--operation", "git-worktree", "--reason", "test"]);
}
