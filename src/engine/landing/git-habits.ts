// How the person has set git up for merging into one branch: its settings, and its hooks.

import { mkdirSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isWritable } from "../platform/access";
import { deleteTree } from "../platform/delete";
import { entryAt, isExecutable, visibleEntryAt } from "../platform/files";
import { HEADS } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { git, gitAsPerson, gitRecords } from "../platform/git/run";
import { randomId } from "../platform/ids";
import { statePath } from "../platform/layout";
import type { Tree } from "../tree/inspect";
import { checkoutsWith } from "./target-checkout";

export type Operation = "merge" | "squash" | "rebase";

/** The hooks that run while git makes each operation's commits, and so can refuse or change them. */
const STEERING: Record<Operation, string[]> = {
  merge: ["pre-merge-commit", "prepare-commit-msg", "commit-msg"],
  squash: ["pre-commit", "prepare-commit-msg", "commit-msg"],
  rebase: ["pre-rebase", "prepare-commit-msg", "post-checkout", "post-commit", "post-rewrite"],
};

/** The settings that shape a commit. */
const SHAPING = /^(user|author|committer|commit|gpg|merge|rebase|notes|i18n|trailer|hook)\./;
/** Those that may name a file, from the top of the checkout. */
const NAMING_FILES = ["user.signingkey", "gpg.ssh.allowedsignersfile", "gpg.ssh.revocationfile", "core.attributesfile"];

export class GitHabits {
  private constructor(
    readonly target: string,
    /** The checkout that has the target, if any does. */
    readonly checkout: Tree | undefined,
    private readonly settings: [key: string, value: string][],
    readonly hooksFolder: string | undefined,
  ) {}

  static async of(repository: Repository, target: string): Promise<GitHabits> {
    const checkout = checkoutsWith(repository, target).find(({ path }) => entryAt(path));
    const cwd = checkout?.path ?? repository.mainDir;
    const here = await settingsIn(cwd);
    const dependsOnBranch = !checkout && here.some(([key]) => key.startsWith("includeif.onbranch:"));
    // A dry run may have no right to write there.
    const settings = dependsOnBranch && isWritable(repository.stateDir) ? await settingsOn(repository, target) : here;
    const configured = settings.findLast(([key]) => key === "core.hookspath")?.[1];
    const folder =
      configured === undefined ? join(repository.commonDir, "hooks") : configured && (await hooksFolderOf(cwd));
    return new GitHabits(target, checkout, settings, folder || undefined);
  }

  setting(key: string): string | undefined {
    return this.settings.findLast(([other]) => other === key)?.[1];
  }

  /** As `key=value`, what a git in `tree` must be told to act as it would in the target's checkout. */
  async settingsFor(tree: string): Promise<string[]> {
    const top = this.checkout?.path;
    if (!top) return this.settingsLackingIn(tree);
    const files = NAMING_FILES.flatMap((key) => {
      const file = join(top, this.setting(key) ?? "");
      return visibleEntryAt(file)?.isFile() ? `${key}=${file}` : [];
    });
    return [...(await this.settingsLackingIn(tree)), ...files];
  }

  /** An `includeIf`, or a config file of its own, may give the checkout settings that no other tree has. */
  private async settingsLackingIn(tree: string): Promise<string[]> {
    const mayDiffer = this.settings.some(
      ([key]) => key.startsWith("includeif.") || key === "extensions.worktreeconfig",
    );
    if (!mayDiffer) return [];
    const there = new Map(await settingsIn(tree));
    const lacking = this.settings.filter(([key]) => SHAPING.test(key) && there.get(key) !== this.setting(key));
    return lacking.map(([key, value]) => `${key}=${value}`);
  }

  get mergeOptions(): string | undefined {
    return this.setting(`branch.${this.target}.mergeoptions`);
  }

  /** How `git pull` joins commits on the target. */
  get pullsBy(): "merge" | "rebase" | "merges" {
    const value = (this.setting(`branch.${this.target}.rebase`) ?? this.setting("pull.rebase") ?? "").toLowerCase();
    if (["", "false", "no", "off", "0"].includes(value)) return "merge";
    return value === "merges" || value === "m" ? "merges" : "rebase";
  }

  /** Whether a setting may make git refuse a fast-forward, or make a merge commit instead. */
  get mindsFastForwards(): boolean {
    return [this.mergeOptions, this.setting("merge.ff"), this.setting("merge.verifysignatures")].some(
      (value) => value !== undefined,
    );
  }

  /** A merge driver may be a script in the tree. One that only says "true" keeps our side. */
  get hasMergePrograms(): boolean {
    return this.settings.some(([key, value]) => /^merge\..+\.driver$/.test(key) && value !== "true");
  }

  get hasHooksInTree(): boolean {
    const configured = this.setting("core.hookspath");
    return Boolean(configured) && !isAbsolute(configured ?? "") && !/^(~|%\(prefix\))/.test(configured ?? "");
  }

  /**
   * Whether a hook can refuse or change this operation's commits. Such hooks need a whole tree, with its dependencies.
   */
  isSteered(operation: Operation): boolean {
    // Only a checkout of the target could tell which hooks the target has.
    return (this.hasHooksInTree && !this.checkout) || STEERING[operation].some((event) => this.hasHook(event));
  }

  hasHook(event: string): boolean {
    return (
      this.configuredHooks([event]).length > 0 ||
      (this.hooksFolder !== undefined && isExecutable(join(this.hooksFolder, event)))
    );
  }

  /** The names of those in git's config that run at any of these events. */
  configuredHooks(events?: string[]): string[] {
    const wanted = this.settings.filter(
      ([key, value]) => /^hook\..+\.event$/.test(key) && (events?.includes(value) ?? true),
    );
    return [...new Set(wanted.map(([key]) => key.slice("hook.".length, -".event".length)))];
  }
}

/** As a checkout of that branch would have them. Its git folder lies in the real one, where `includeIf "gitdir:"` holds. */
async function settingsOn(repository: Repository, branch: string) {
  const gitDir = statePath(repository, "workbench", randomId());
  mkdirSync(gitDir, { recursive: true });
  try {
    writeFileSync(join(gitDir, "commondir"), `${repository.commonDir}\n`);
    const env = { GIT_DIR: gitDir };
    // With reftable, the file is only a placeholder beside the real HEAD.
    writeFileSync(join(gitDir, "HEAD"), `ref: ${HEADS}.invalid\n`);
    if (entryAt(join(repository.commonDir, "reftable"))) mkdirSync(join(gitDir, "reftable"));
    await git(gitDir, ["-c", "core.hooksPath=/dev/null", "symbolic-ref", "HEAD", HEADS + branch], { env });
    return await settingsIn(gitDir, env);
  } finally {
    deleteTree(gitDir);
  }
}

async function settingsIn(cwd: string, env?: Record<string, string>): Promise<[key: string, value: string][]> {
  return (await gitRecords(cwd, ["config", "-z", "--list"], { env })).map((record) => {
    const [key = "", ...value] = record.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
}

export async function hooksFolderOf(cwd: string): Promise<string> {
  return (await git(cwd, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"])).replace(/\n$/, "");
}

/** The hooks that tell the person's checkout of a new commit. They wait until that checkout has it. */
export function laterHooksOf(operation: Operation): string[] {
  return operation === "squash" ? ["post-merge", "post-commit"] : ["post-merge"];
}

/** As in git, their exit status is ignored. Returns what they have printed. */
export async function runLaterHooks(
  habits: GitHabits,
  { from }: { from: string },
  operation: Operation,
): Promise<string> {
  const cwd = habits.checkout?.path;
  const events = laterHooksOf(operation).filter((event) => habits.hasHook(event));
  if (!cwd || events.length === 0) return "";
  // This is how such a hook finds out what has changed.
  await git(cwd, ["update-ref", "--no-deref", "ORIG_HEAD", from]);
  const said: string[] = [];
  for (const event of events) {
    const args = event === "post-merge" ? [operation === "squash" ? "1" : "0"] : [];
    said.push((await gitAsPerson(cwd, ["hook", "run", "--ignore-missing", event, "--", ...args])).stderr);
  }
  return said.join("").trim();
}
