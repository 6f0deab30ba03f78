// The git layer: a `reference-transaction` hook, in git's config where git supports that, and otherwise in a file.

import { chmodSync, existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { TreewardError } from "../platform/errors";
import { canonical, isExecutable, readText } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { askGit, git, OWN_GIT_MARK, tryGit } from "../platform/git/run";
import { statePath } from "../platform/layout";
import { writeRecord } from "../platform/records";
import { printable } from "../platform/text";
import { applyChange, type FileChange } from "./change";
import { describeOtherBinary, isThisBinary, quoteBinary, stablePath, unquote } from "./command-line";
import type { Verdict } from "./installer";

const EVENT = "reference-transaction";
const SECTION = "hook.treeward";
const FILE_HEADER = "#!/bin/sh\n# Written by `treeward hooks install --git`.\n";

/** The hook lives in one of two places, never both: twice would spend two grants. */
export interface GitHookPlan {
  repository: Repository;
  action: "install" | "uninstall";
  mechanism: "config" | "file";
  hookFile: FileChange;
  /** The texts are those of the hook's command. */
  config: FileChange;
}

export interface GitHookStatus {
  verdict: Verdict;
  /** It was installed, though it may have been deleted since. */
  wasInstalled: boolean;
  mechanism: "config" | "file";
  file: string;
  drift: string[];
}

/**
 * Git runs this for every ref update, so it decides in the shell, on one line that depends on no file of ours.
 * It picks out the checkout step of `git worktree add`: a locked tree's first ORIG_HEAD, which comes exactly once.
 */
function guardFunction(binary: string): string {
  const steps = [
    `treeward=${quoteBinary(binary, process.platform === "win32" ? "sh-on-windows" : "sh")}`,
    `[ "$1" = prepared ] && [ "\${GIT_WORK_TREE-}" = . ] && [ -z "\${${OWN_GIT_MARK}-}" ] || return 0`,
    `[ -f "\${GIT_DIR-}/locked" ] && [ ! -e "$GIT_DIR/ORIG_HEAD" ] && [ -x "$treeward" ] || return 0`,
    `read -r _ _ ref && [ "$ref" = ORIG_HEAD ] || return 0`,
    `"$treeward" gate git-hook "$GIT_DIR"`,
  ];
  return `treeward_guard() { ${steps.join("; ")}; }; treeward_guard`;
}

export async function planGitHookInstall(repository: Repository): Promise<GitHookPlan> {
  const plan: GitHookPlan = { ...(await planGitHookUninstall(repository)), action: "install" };
  const guard = guardFunction(stablePath());
  const theirs = await foreignHook(repository, plan);
  const chainedBinary = theirs && binaryIn(readText(theirs));
  if (chainedBinary && isThisBinary(chainedBinary)) return plan;
  if (plan.mechanism === "config" && !chainedBinary) return { ...plan, config: { ...plan.config, after: guard } };
  if (!theirs) return { ...plan, hookFile: { ...plan.hookFile, after: `${FILE_HEADER}${guard} "$@"\n` } };
  throw new TreewardError(
    "HOOK_CONFLICT",
    `${printable(theirs)} is not treeward's to write. Nothing was changed. Use a git that takes hooks from its config, ` +
      `or ${chainedBinary ? "replace treeward's line in" : "add this line to"} that script:`,
    [],
    `${guard} "$@" || exit`,
  );
}

export async function planGitHookUninstall(repository: Repository): Promise<GitHookPlan> {
  const { commonDir } = repository;
  const file = join(commonDir, "hooks", EVENT);
  const script = readText(file);
  const [command, listing] = await Promise.all([
    askGit(commonDir, ["config", "--local", "--get", `${SECTION}.command`]),
    tryGit(commonDir, ["hook", "list", EVENT]),
  ]);
  return {
    repository,
    action: "uninstall",
    // A git without `hook list` exits with 129 for wrong usage.
    mechanism: listing.exitCode === 129 ? "file" : "config",
    hookFile: { file, before: script?.startsWith(FILE_HEADER) ? script : undefined, after: undefined },
    config: { file: join(commonDir, "config"), before: command, after: undefined },
  };
}

export async function applyGitHook({ repository, action, hookFile, config }: GitHookPlan): Promise<void> {
  const configure = (...args: string[]) => git(repository.commonDir, ["config", "--local", ...args]);
  applyChange(hookFile);
  if (action === "install") writeRecord(installRecord(repository), {});
  else rmSync(installRecord(repository), { force: true });
  if (hookFile.after !== undefined) chmodSync(hookFile.file, 0o755);
  if (config.before !== undefined) await configure("--remove-section", SECTION);
  if (config.after === undefined) return;
  // The command goes first: an event without one makes git refuse every ref update.
  await configure(`${SECTION}.command`, config.after);
  await configure(`${SECTION}.event`, EVENT);
}

export async function gitHookStatus(repository: Repository): Promise<GitHookStatus> {
  const plan = await planGitHookUninstall(repository);
  const { hookFile, config } = plan;
  const theirs = await foreignHook(repository, plan);
  const inConfig = config.before !== undefined;
  const file = inConfig ? config.file : hookFile.before ? hookFile.file : (theirs ?? hookFile.file);
  const binary = binaryIn(config.before ?? readText(file));
  const mechanism = inConfig ? "config" : "file";
  const wasInstalled = Boolean(binary) || existsSync(installRecord(repository));
  if (!binary) return { verdict: "absent", wasInstalled, mechanism: plan.mechanism, file, drift: [] };

  const drift: string[] = [];
  if (!isThisBinary(binary)) drift.push(`it calls ${describeOtherBinary(binary)}`);
  if (inConfig && plan.mechanism === "file") drift.push("the git on PATH takes no hooks from its config");
  else if (inConfig && !(await isEnabled(repository))) drift.push(`${SECTION} is switched off in git's config`);
  if (inConfig && hookFile.before) drift.push(`it is doubled in ${hookFile.file}`);
  if (!inConfig && theirs && theirs !== file) drift.push("core.hooksPath sends git to another folder");
  if (!inConfig && !isExecutable(file)) drift.push("it is not executable");
  return { verdict: drift.length > 0 ? "drifted" : "in sync", wasInstalled, mechanism, file, drift };
}

/** Hook managers overwrite and delete hook files. This tells such a loss from a hook that was never wanted. */
function installRecord(repository: Repository): string {
  return statePath(repository, "installs", "git.json");
}

/** The hook file that git would run, if it is someone else's or lies in a folder that someone else manages. */
async function foreignHook({ commonDir, home }: Repository, { hookFile }: GitHookPlan): Promise<string | undefined> {
  const folder = await askGit(commonDir, ["config", "--type=path", "--get", "core.hooksPath"]);
  const file = folder ? resolve(home, folder, EVENT) : hookFile.file;
  if (canonical(file) !== canonical(hookFile.file)) return file;
  return existsSync(file) && hookFile.before === undefined ? file : undefined;
}

async function isEnabled({ commonDir }: Repository): Promise<boolean> {
  return (await askGit(commonDir, ["hook", "list", EVENT]))?.split("\n").includes("treeward") ?? false;
}

function binaryIn(script: string | undefined): string | undefined {
  const quoted = /treeward_guard\(\) \{ treeward=(.+?); \[ "\$1" = prepared/.exec(script ?? "")?.[1];
  return quoted && unquote(quoted);
}
