// The tree in which git makes the commits of a landing or a sync. Its HEAD is detached, so that no branch moves there.
//
// Where hooks have a say, it is a lease that has been set up, and git sees a stand-in for the target. Otherwise it is a
// light tree, whose cost hardly grows with the repository.

import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Project } from "../config/project";
import { BY_NOBODY } from "../lineage/throwaway";
import { deleteTree } from "../platform/delete";
import { HEADS } from "../platform/git/refs";
import { git, gitAsPerson, gitFailure } from "../platform/git/run";
import { pathIn } from "../platform/git/status";
import { randomId } from "../platform/ids";
import { statePath } from "../platform/layout";
import { beginBriefLease, endBriefLease } from "./brief-leases";
import type { GitHabits, Operation } from "./git-habits";
import { HookRefs, refTableOf } from "./hook-refs";
import { Conflict } from "./setback";
import { type GitSetup, noHooks, personsHooks } from "./workbench-hooks";
import { isSteeredFromTop, layOutLightTree, layOutStandIn } from "./workbench-layouts";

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
  "core.splitIndex=false",
  "advice.diverging=false",
];
const ONLY_PRETENDING = ["commit.gpgSign=false", "notes.rewrite.rebase=false"];
const NO_EDITOR = { GIT_EDITOR: ":", GIT_SEQUENCE_EDITOR: ":" };

/** Each can do all that those before it can, at a higher cost. */
const KINDS = ["top-only", "light", "lease"] as const;
type Kind = (typeof KINDS)[number];

interface Place extends GitSetup {
  folder: string;
  kind: Kind;
}

export class Workbench {
  /** Undefined until a tree is ready. */
  private place: Place | undefined;
  /** The lease to end, even if it never became ready. */
  private leaseId: string | undefined;
  private scratch: string | undefined;
  readonly warnings = new Set<string>();
  readonly hookRefs: HookRefs;

  constructor(
    private readonly project: Project,
    readonly habits: GitHabits,
    /** It only finds out what would happen, and so runs no hook and signs nothing. */
    private readonly isDryRun: boolean,
  ) {
    this.hookRefs = new HookRefs(project, habits.target);
  }

  /** Leaves the tree clean at this commit. Only a dry run may call it outside the landing queue. End with `close`. */
  async standAt(commit: string, operation: Operation): Promise<void> {
    const kind = await this.kindFor(commit, operation);
    if (!this.place || KINDS.indexOf(kind) > KINDS.indexOf(this.place.kind)) {
      const place = await (kind === "lease" ? this.openLease(commit) : this.openLightTree(commit, kind));
      const inherited = await this.habits.settingsFor(place.folder);
      this.place = { ...place, settings: [...inherited, ...APART, ...place.settings] };
    }
    await this.ask(["reset", "--quiet", "--hard", commit]);
  }

  /** Runs one of git's own commands with the person's hooks, and returns the commit that it leaves checked out. */
  async run(operation: Operation, args: string[], input?: string): Promise<string> {
    const { folder, settings, env, kind } = this.here;
    const isLease = kind === "lease";
    const hooks = this.isDryRun
      ? { settings: [...noHooks(this.habits), ...ONLY_PRETENDING], env: BY_NOBODY }
      : await personsHooks(this.habits, operation, isLease ? folder : undefined, () => this.newFolder());
    const standIn = isLease ? await this.openStandIn(operation) : undefined;

    const command = [...asOptions([...settings, ...hooks.settings]), ...args];
    const result = await gitAsPerson(folder, command, {
      input,
      env: { ...env, ...hooks.env, ...standIn?.env, ...NO_EDITOR },
    });
    if (!result.ok) {
      const unmerged = (await this.ask(["ls-files", "-z", "--unmerged"])).split("\0").filter(Boolean).map(pathIn);
      // It may have been refused before it began.
      if (operation === "rebase") await this.ask(["rebase", "--quit"]).catch(() => undefined);
      throw unmerged.length > 0 ? new Conflict([...new Set(unmerged)]) : gitFailure(folder, command, result);
    }
    const commit = (await git(folder, ["rev-parse", "HEAD"], { env: standIn?.env })).trim();
    if (standIn && commit !== standIn.start) {
      this.hookRefs.note(commit, standIn.refs, await refTableOf(folder, standIn.env));
      await this.ask(["update-ref", "--no-deref", "HEAD", commit]);
    }
    return commit;
  }

  /** Runs git without hooks, for treeward's own steps. */
  ask(args: string[]): Promise<string> {
    const { folder, settings, env } = this.here;
    const options = { env, timeoutMs: this.project.config.setupTimeoutMs };
    return git(folder, [...asOptions([...settings, ...noHooks(this.habits)]), ...args], options);
  }

  get folder(): string {
    return this.here.folder;
  }

  async close(): Promise<void> {
    await this.endLease();
    if (this.scratch) deleteTree(this.scratch);
    this.scratch = undefined;
  }

  private get here(): Place {
    if (!this.place) throw new Error("The workbench stands at no commit yet.");
    return this.place;
  }

  private async kindFor(commit: string, operation: Operation): Promise<Kind> {
    if (!this.isDryRun && this.habits.isSteered(operation)) return "lease";
    // A rebase goes through other commits, which may have attributes elsewhere.
    const mayBeTopOnly =
      operation === "merge" && !this.habits.hasMergePrograms && (this.place?.kind ?? "top-only") === "top-only";
    return mayBeTopOnly && (await isSteeredFromTop(this.project, commit)) ? "top-only" : "light";
  }

  private async openLightTree(commit: string, kind: Kind): Promise<Place> {
    const options = { scratch: this.newFolder(), isTopOnly: kind === "top-only" };
    return { ...(await layOutLightTree(this.project, this.habits, commit, options)), kind };
  }

  private async openLease(commit: string): Promise<Place> {
    const { project, habits } = this;
    await this.endLease();
    this.leaseId = randomId();
    project.narrate(`Setting up a tree of ${habits.target} for git's hooks.`);
    const { path, setup } = await beginBriefLease(
      project,
      this.leaseId,
      commit,
      `Runs git's hooks for ${habits.target}`,
    );
    for (const warning of [...setup.warnings, setup.failure ?? []].flat()) this.warnings.add(warning);
    return { folder: path, settings: [], env: {}, kind: "lease" };
  }

  private async openStandIn(operation: Operation) {
    const { project, habits, folder: tree } = this;
    const start = (await git(tree, ["rev-parse", "HEAD"])).trim();
    const refs = await this.hookRefs.tableAt(start, tree);
    // A rebase detaches HEAD wherever it runs.
    const head = operation === "rebase" ? start : HEADS + habits.target;
    if (head !== start) refs.set(head, start);
    return { start, refs, env: await layOutStandIn(project, habits, { tree, gitDir: this.newFolder(), head, refs }) };
  }

  private async endLease(): Promise<void> {
    const { leaseId } = this;
    this.place = undefined;
    this.leaseId = undefined;
    if (leaseId) for (const warning of await endBriefLease(this.project, leaseId, true)) this.warnings.add(warning);
  }

  /** Inside git's folder, where recovery finds it. A dry run may have no right to write there. */
  private newFolder(): string {
    this.scratch ??= this.isDryRun
      ? mkdtempSync(join(tmpdir(), "treeward-workbench-"))
      : statePath(this.project, "workbench", randomId());
    const folder = join(this.scratch, randomId());
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}

function asOptions(settings: string[]): string[] {
  return settings.flatMap((setting) => ["-c", setting]);
}
