// Sorts what a checkout holds by what a command would do to it.

import { dirname, join, posix } from "node:path";
import type { Project } from "../../config/project";
import type { Reach } from "../../history/reach";
import { Reaches } from "../../history/reach";
import { entryAt, isReadable, walk } from "../../platform/files";
import { gitDirOf } from "../../platform/git/locate";
import { gitRecords, tryGit } from "../../platform/git/run";
import type { Contents } from "../../platform/git/status";
import { addFoldersOf, readContents } from "../../platform/git/status";
import { mapLimited } from "../../platform/parallel";
import { foldersAbove, isWithin } from "../../platform/paths";
import type { Content } from "../../shell/risks";
import { cacheMatcher, isCacheName, isWorktreeLink } from "../loose";

/** The most pressing first. Any of the first three calls for a checkpoint. */
const STANDINGS = [
  /** Work that the command destroys. */
  "doomed",
  /** An ignored file that it destroys. */
  "reached",
  /** It may be meant, or only its staged version goes. */
  "suspected",
  /** Not lost, but a rewind could not put it back as it is without a copy. */
  "along",
  /** Other work. */
  "nearby",
] as const;
export type Standing = (typeof STANDINGS)[number];

const CHANGES: Content[] = ["edits", "staged"];
/** Git has a tracked file without edits, so a copy of one has to be cheap. */
const CHEAP = { files: 200, bytes: 1e6 };

export class Exposure {
  readonly standings = new Map<string, Standing>();
  /** The files whose version git does not have. */
  readonly work = new Set<string>();
  readonly passedOver = new Set<string>();
  private readonly isIgnoredCache: (path: string, partly?: boolean) => boolean;

  private constructor(
    project: Project,
    private readonly top: string,
    private readonly contents: Contents,
    private readonly reaches: Reaches,
  ) {
    const sourceFolders = new Set(contents.folders);
    for (const path of contents.untracked) addFoldersOf(path, sourceFolders);
    this.isIgnoredCache = cacheMatcher(top, project.config.caches, sourceFolders);
  }

  static async of(project: Project, top: string, contents: Contents, reaches: Reach[]): Promise<Exposure> {
    const exposure = new Exposure(
      project,
      top,
      contents,
      new Reaches([...withUnignored(contents, reaches), ...(await inGitsWay(top, contents, reaches))]),
    );
    exposure.sortTracked();
    exposure.sortLoose();
    for (const path of contents.submodules) await exposure.sortSubmodule(path);
    return exposure;
  }

  get isAtRisk(): boolean {
    return this.with("doomed", "reached", "suspected").length > 0;
  }

  with(...standings: Standing[]): string[] {
    return [...this.standings].flatMap(([path, standing]) => (standings.includes(standing) ? path : []));
  }

  note(path: string, standing: Standing | undefined): void {
    const before = this.standings.get(path);
    if (standing && (!before || STANDINGS.indexOf(standing) < STANDINGS.indexOf(before)))
      this.standings.set(path, standing);
  }

  /** Adds what git does not record, and what is no reason for a checkpoint by itself: modes, line ends and empty folders. */
  async addUnrecorded(): Promise<void> {
    const { top, contents, reaches } = this;
    const takers = (content: Content) => reaches.all.some(({ takes, isGuess }) => !isGuess && takes.includes(content));
    const usual = [0o666, 0o777].map((mode) => mode & ~process.umask());
    const clean = (takers("clean") ? [...contents.tracked, ...contents.folders] : []).filter((path) =>
      reaches.taking(path, ["clean"]).some(({ isGuess, isWhole }) => !isGuess && !isWhole),
    );
    for (const path of clean) {
      const entry = entryAt(join(top, path));
      const isCheap = entry?.isFile() && entry.size <= CHEAP.bytes && clean.length <= CHEAP.files;
      if (entry && (isCheap || !usual.includes(entry.mode & 0o7777))) this.note(path, "along");
    }
    const listing = ["ls-files", "-z", "--others", "--directory", "--exclude-standard"];
    const folders = takers("folders") ? (await gitRecords(top, listing)).filter((path) => path.endsWith("/")) : [];
    for (const folder of folders) {
      this.search(
        folder.slice(0, -1),
        ["untracked", "folders"],
        (path, isFolder) => isFolder && this.note(path, "along"),
      );
    }
  }

  private sortTracked(): void {
    const { edited, staged, submodules } = this.contents;
    const [isEdited, isSubmodule] = [new Set(edited), new Set(submodules)];
    for (const path of edited) if (!isSubmodule.has(path)) this.sortWork(path, ["edits"]);
    for (const path of staged) {
      // The pin keeps the staged version. Unless the file is edited, nothing is lost until both go.
      const takers = this.reaches.taking(path, isEdited.has(path) ? ["staged"] : CHANGES);
      this.note(path, takers.some(({ isMove }) => !isMove) ? "suspected" : "nearby");
    }
  }

  private sortLoose(): void {
    const { untracked, ignored, folders } = this.contents;
    const isCache = (folder: string) => isCacheName(folder) && !folders.has(folder);
    for (const path of untracked) {
      const cache = foldersAbove(path).find(isCache);
      const isInOwnFolder = path.includes("/") && !folders.has(posix.dirname(path));
      if (cache) this.passedOver.add(cache);
      else if (!this.isFolder(path)) this.sortWork(path, isInOwnFolder ? ["untracked", "folders"] : ["untracked"]);
      else this.sortFolder(path, ["untracked", "folders"], "doomed");
    }
    for (const path of ignored) {
      this.passedOver.add(path);
      if (this.isIgnoredCache(path) || foldersAbove(path).some((folder) => this.isIgnoredCache(folder, true))) continue;
      if (this.isFolder(path)) this.sortFolder(path, ["ignored", "folders"], "reached");
      else this.note(path, this.standingOf(path, ["ignored"], "reached"));
    }
  }

  /** Its files count as this checkout's. Its own index, HEAD and refs do not. */
  private async sortSubmodule(path: string): Promise<void> {
    const [folder, { reaches }] = [join(this.top, path), this];
    const isNamed = reaches.startsIn(path, ["submodules"]).length + reaches.taking(path, ["submodules"]).length > 0;
    if (!isNamed) return;
    const gitDir = await gitDirOf(folder);
    // Git passes over the files in one that was never set up.
    if (!gitDir) return this.sortFolder(path, ["submodules", "untracked"], "doomed");
    const inner = await readContents(folder, gitDir, true);
    const sort = (files: string[], content: Content, standing: Standing) => {
      for (const file of files.map((name) => `${path}/${name}`).filter((name) => !this.isFolder(name))) {
        // Of `git submodule --force`, we know only that it goes for submodules.
        const vaguely =
          content !== "ignored" && reaches.taking(file, ["submodules"]).some(({ takes }) => takes.length === 1);
        this.note(file, vaguely ? "reached" : this.standingOf(file, ["submodules", content], standing));
      }
    };
    sort([...inner.edited, ...inner.staged], "edits", "doomed");
    sort(inner.untracked, "untracked", "doomed");
    sort(inner.ignored, "ignored", "reached");
    this.sortFolder(path, ["submodules", "clean"], isWithin(folder, gitDir) ? "reached" : "along");
    for (const nested of inner.submodules) await this.sortSubmodule(`${path}/${nested}`);
  }

  private sortWork(path: string, contents: Content[]): void {
    this.work.add(path);
    this.note(path, this.standingOf(path, contents, "doomed") ?? "nearby");
  }

  private sortFolder(folder: string, contents: Content[], standing: Standing): void {
    this.passedOver.add(folder);
    this.search(folder, contents, (path, isFolder, found) =>
      this.note(path, this.standingOf(path, found, isFolder ? "along" : standing)),
    );
  }

  private standingOf(path: string, contents: Content[], ifDestroyed: Standing): Standing | undefined {
    // Only git can undo a deletion.
    const takers = this.reaches.taking(path, contents).filter(({ byGit }) => byGit || entryAt(join(this.top, path)));
    const destroyers = takers.filter(({ isMove }) => !isMove);
    if (destroyers.some(({ isGuess }) => !isGuess)) return ifDestroyed;
    if (destroyers.length > 0) return "suspected";
    return takers.some(({ isGuess }) => !isGuess) ? "along" : undefined;
  }

  /** Visits what is reached of a folder that git does not look into. A worktree there has checkpoints of its own. */
  private search(
    folder: string,
    contents: Content[],
    visit: (path: string, isFolder: boolean, contents: Content[]) => void,
  ) {
    const repositories: string[] = [];
    const isCache = (path: string) => isCacheName(path) || (contents.includes("ignored") && this.isIgnoredCache(path));
    for (const start of this.reaches.startsIn(folder, contents)) {
      walk(this.top, start, (path, isFolder) => {
        const dotGit = join(this.top, path, ".git");
        if (isFolder && (isCache(path) || !isReadable(dirname(dotGit)) || isWorktreeLink(dotGit))) return false;
        if (isFolder && entryAt(dotGit)) repositories.push(path);
        const isInRepository = repositories.some((top) => `${path}/`.startsWith(`${top}/`));
        const found: Content[] = isInRepository ? [...contents, "repositories"] : contents;
        if (this.reaches.startsIn(path, found).length === 0) return false;
        visit(path, isFolder, found);
        return true;
      });
    }
  }

  private isFolder(path: string): boolean {
    return Boolean(entryAt(join(this.top, path))?.isDirectory());
  }
}

/** A clean takes what is ignored now, if the line first undoes the edit that ignores it. */
function withUnignored({ edited, staged, untracked }: Contents, reaches: Reach[]): Reach[] {
  if (![...edited, ...staged, ...untracked].some((path) => posix.basename(path) === ".gitignore")) return reaches;
  return reaches.map((reach) => (reach.followsUndo ? { ...reach, takes: [...reach.takes, "ignored"] } : reach));
}

/** Git overwrites whatever lies where it writes a file or needs a folder, untracked and ignored files too. */
async function inGitsWay(top: string, contents: Contents, reaches: Reach[]): Promise<Reach[]> {
  const writers = reaches.filter(({ byGit, takes }) => byGit && takes.includes("edits"));
  const written = await mapLimited([...Map.groupBy(writers, ({ source }) => source)], async ([source, group]) => {
    const added = source ? await pathsAddedBy(top, source) : [];
    const finder = new Reaches(group);
    return [...contents.edited, ...contents.staged, ...added].filter((path) =>
      finder.taking(path, []).some(({ isGuess }) => !isGuess),
    );
  });
  const takes: Content[] = ["untracked", "ignored", "folders", "repositories"];
  const paths = new Set(written.flat());
  const folders = new Set([...paths].flatMap(foldersAbove));
  return [
    ...[...paths].map((path) => ({ path, takes })),
    ...[...folders].map((path) => ({ path, takes, onlyFiles: true })),
    ...writers.filter(({ source }) => source === null).map(({ path }) => ({ path, takes, isGuess: true })),
  ];
}

/** What a commit has and the index lacks. One that does not exist yet adds nothing that we can know of. */
async function pathsAddedBy(top: string, source: string): Promise<string[]> {
  const diff = ["diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D", "--end-of-options"];
  return (await tryGit(top, [...diff, source, "--"])).stdout.split("\0").filter(Boolean);
}
