// The tree in which git makes a landing's commits. Its HEAD is detached, so that no branch moves there.
//
// Where hooks have a say, it is a lease that has been set up. Otherwise it is a folder that git's list of worktrees never
// hears of, with only the files that steer a merge, so that its cost hardly grows with the repository.

import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Project } from "../config/project";
import { BY_NOBODY } from "../lineage/throwaway";
import { deleteTree } from "../platform/delete";
import { entryAt, isExecutable, listFolder, readText } from "../platform/files";
import { HEADS } from "../platform/git/refs";
import { git, gitAsPerson, gitFailure } from "../platform/git/run";
import { pathIn } from "../platform/git/status";
import { randomId } from "../platform/ids";
import { statePath } from "../platform/layout";
import { linkKeys } from "../tree/git-settings";
import { beginBriefLease, endBriefLease } from "./brief-leases";
import type { Operation } from "./git-habits";
import { type GitHabits, hooksFolderOf, laterHooksOf } from "./git-habits";
import { Conflict } from "./setback";

/** Nothing that happens here is to touch a branch, a submodule, a recorded resolution or the repository's packs. */
const APART = [
  "rebase.updateRefs=false",
  "rebase.autoStash=false",
  "merge.autoStash=false",
  "submodule.recurse=false",
  "rerere.enabled=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "core.fsmonitor=false",
  "advice.diverging=false",
];
const ONLY_PRETENDING = ["commit.gpgSign=false", "notes.rewrite.rebase=false"];
const STEERING_FILES = ".gitattributes\n/.gitmodules\n";
/** Runs the real hook of the same name, without our settings. */
const RELAY = '#!/bin/sh\nunset GIT_CONFIG_PARAMETERS\nexec "$TREEWARD_REAL_HOOKS/$(basename "$0")" "$@"\n';

export class Workbench {
  private place: { folder: string; settings: string[]; leaseId?: string } | undefined;
  private scratch: string | undefined;
  /** Undefined after a failure, which may have left anything. */
  private head: string | undefined;
  readonly warnings = new Set<string>();

  constructor(
    private readonly project: Project,
    readonly habits: GitHabits,
    /** It only finds out what would happen, and so runs no hook and signs nothing. */
    private readonly isDryRun: boolean,
  ) {}

  /** Hold the "landing" lock, unless it is a dry run. Call `close` in the end. */
  async standAt(commit: string, operation: Operation): Promise<void> {
    const needsSetup = !this.isDryRun && this.habits.isSteered(operation);
    if (needsSetup && !this.place?.leaseId) await this.lease(commit);
    else if (!this.place) await this.layOut(commit);
    if (this.head === commit) return;
    if (this.head === undefined) await this.ask(["rebase", "--quit"]).catch(() => undefined);
    await this.ask(["reset", "--quiet", "--hard", commit]);
    this.head = commit;
  }

  /** Runs one of git's own commands with the person's hooks, and returns the commit that it leaves checked out. */
  async run(operation: Operation, args: string[], input?: string): Promise<string> {
    const { folder, settings } = this.here;
    this.head = undefined;
    const hooks = this.isDryRun
      ? { settings: [...this.withoutHooks, ...ONLY_PRETENDING], env: BY_NOBODY }
      : await this.withoutLaterHooks(operation);
    const env = { ...hooks.env, GIT_EDITOR: ":", GIT_SEQUENCE_EDITOR: ":", ...this.withoutLargeFiles };
    const command = [...asOptions([...settings, ...hooks.settings]), ...args];
    const result = await gitAsPerson(folder, command, { input, env });
    if (result.ok) return (await this.ask(["rev-parse", "HEAD"])).trim();
    const unmerged = (await this.ask(["ls-files", "-z", "--unmerged"])).split("\0").filter(Boolean).map(pathIn);
    if (unmerged.length > 0) throw new Conflict([...new Set(unmerged)]);
    throw gitFailure(folder, command, result);
  }

  /** Notes that the last command has left the tree clean at this commit. */
  settleAt(commit: string): string {
    this.head = commit;
    return commit;
  }

  /** For our own steps, of which no hook is to hear. */
  ask(args: string[]): Promise<string> {
    const { folder, settings } = this.here;
    const options = { env: this.withoutLargeFiles, timeoutMs: this.project.config.setupTimeoutMs };
    return git(folder, [...asOptions([...settings, ...this.withoutHooks]), ...args], options);
  }

  get folder(): string {
    return this.here.folder;
  }

  async close(): Promise<void> {
    const { project, scratch, place } = this;
    [this.place, this.scratch, this.head] = [undefined, undefined, undefined];
    if (place?.leaseId)
      for (const warning of await endBriefLease(project, place.leaseId, true)) this.warnings.add(warning);
    if (scratch) deleteTree(this.isDryRun ? scratch : statePath(project, "workbench"));
  }

  private get here() {
    return this.place as NonNullable<typeof this.place>;
  }

  private get withoutHooks(): string[] {
    return ["core.hooksPath=/dev/null", ...this.habits.configuredHooks().map((name) => `hook.${name}.enabled=false`)];
  }

  private get withoutLargeFiles(): Record<string, string> {
    return this.place?.leaseId ? {} : { GIT_LFS_SKIP_SMUDGE: "1" };
  }

  /** Git cannot switch one hook off, so it gets a folder that leads on to all the others. */
  private async withoutLaterHooks(operation: Operation): Promise<{ settings: string[]; env: Record<string, string> }> {
    const { habits } = this;
    const later = laterHooksOf(operation);
    const settings = habits.configuredHooks(later).map((name) => `hook.${name}.enabled=false`);
    const real = this.here.leaseId && habits.hasHooksInTree ? await hooksFolderOf(this.folder) : habits.hooksFolder;
    const events = real ? listFolder(real).filter((name) => isExecutable(join(real, name))) : [];
    if (!real) return { settings, env: {} };
    if (!events.some((event) => later.includes(event)))
      return { settings: [...settings, ...(this.here.leaseId ? [] : [`core.hooksPath=${real}`])], env: {} };

    const relays = this.newFolder(`hooks-${operation}`);
    for (const event of events.filter((name) => !later.includes(name)))
      writeFileSync(join(relays, event), RELAY, { mode: 0o755 });
    return { settings: [...settings, `core.hooksPath=${relays}`], env: { TREEWARD_REAL_HOOKS: real } };
  }

  private async lease(commit: string): Promise<void> {
    const leaseId = randomId();
    this.place = { folder: "", settings: APART, leaseId };
    this.head = "";
    this.project.narrate(`Setting up a tree of ${this.habits.target} for git's hooks.`);
    const { path, setup } = await beginBriefLease(
      this.project,
      leaseId,
      commit,
      `Runs git's hooks for ${this.habits.target}`,
    );
    this.place.folder = path;
    for (const warning of [...setup.warnings, setup.failure ?? []].flat()) this.warnings.add(warning);
  }

  /** Git takes any folder with a HEAD and a `commondir` for that of a worktree. */
  private async layOut(commit: string): Promise<void> {
    const { project, habits } = this;
    const [gitDir, folder] = [this.newFolder("git"), this.newFolder("tree")];
    const isReftable = entryAt(join(project.commonDir, "reftable")) !== undefined;
    const isSparse = !habits.hasMergePrograms;
    mkdirSync(join(gitDir, "info"));
    if (isReftable) for (const name of ["reftable", "refs"]) mkdirSync(join(gitDir, name));
    writeFileSync(join(gitDir, "HEAD"), isReftable ? `ref: ${HEADS}.invalid\n` : `${commit}\n`);
    writeFileSync(join(gitDir, "commondir"), `${project.commonDir}\n`);
    writeFileSync(join(gitDir, "info", "sparse-checkout"), STEERING_FILES);
    writeFileSync(join(folder, ".git"), `gitdir: ${gitDir}\n`);
    linkKeys(project, gitDir);

    // The checkout's own settings count, and git needs a submodule's commits to merge two versions of it.
    const theirs = habits.checkout?.gitDir ?? project.commonDir;
    const own = readText(join(theirs, "config.worktree"));
    if (own) writeFileSync(join(gitDir, "config.worktree"), own.replace(/^\s*(worktree|bare)\s*=.*/gim, ""));
    if (entryAt(join(theirs, "modules"))) symlinkSync(join(theirs, "modules"), join(gitDir, "modules"), "junction");

    const sparse = [
      `core.sparseCheckout=${isSparse}`,
      "core.sparseCheckoutCone=false",
      "index.sparse=false",
      "core.splitIndex=false",
      "index.skipHash=true",
    ];
    this.place = { folder, settings: [...APART, ...sparse] };
    this.head = "";
    if (isReftable) await this.ask(["update-ref", "--no-deref", "HEAD", commit]);
  }

  /** Inside git's folder, where an `includeIf` for this repository applies. A dry run may have no right to write there. */
  private newFolder(name: string): string {
    this.scratch ??= this.isDryRun
      ? mkdtempSync(join(tmpdir(), "treeward-workbench-"))
      : statePath(this.project, "workbench", randomId());
    mkdirSync(join(this.scratch, name), { recursive: true });
    return join(this.scratch, name);
  }
}

function asOptions(settings: string[]): string[] {
  return settings.flatMap((setting) => ["-c", setting]);
}
