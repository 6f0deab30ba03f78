// Which paths of a checkout a snapshot is to hold: all uncommitted work, and the small ignored files that are no cache.
// The rest is passed over, unless the coming call is seen to reach it.

import { dirname, join, posix } from "node:path";
import type { Project } from "../config/project";
import { entryAt, isReadable, listFolder, walk } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import { gitRecords } from "../platform/git/run";
import type { Contents } from "../platform/git/status";
import { addFoldersOf } from "../platform/git/status";
import { mapLimited } from "../platform/parallel";
import { foldersAbove, isUnder, isWithin } from "../platform/paths";
import type { Content } from "../shell/risks";
import type { Entry } from "../tree/entries";
import { describeEntries, describeEntry, isUntouched } from "../tree/entries";
import { cacheMatcher, isCacheName, isWorktreeLink } from "../tree/loose";
import type { Checkout } from "./checkout";
import type { Look } from "./look";
import { lookAt } from "./look";
import type { Reach } from "./reach";
import { Reaches } from "./reach";
import type { Role, Snapshot } from "./snapshot";
import { hasBytes } from "./snapshot";

const MOST_SMALL_BYTES = 1024 * 1024;
/** A folder with more is a data set or a build, and to look through it would slow every call. */
const MOST_IGNORED_PATHS = 10_000;
/** Up to this many files at the top of such a folder are still saved, since they are usually notes and settings. */
const MOST_NAMES_AT_TOP = 100;
const IN_REPOSITORY: Content[] = ["untracked", "folders", "repositories"];

export interface Wishes {
  /** What the coming call is seen to destroy. */
  reaches?: Reach[];
  /** Paths to save wherever they lie and whatever they hold, and as absent if they hold nothing. */
  paths?: string[];
  /** A run of `git status` that the caller has started already. */
  look?: Look;
}

export interface Wanted {
  role: Role;
  /** The call is sure to destroy it. */
  isDoomed?: boolean;
  /** It may take all the time and room that there is. */
  isPressing: boolean;
}

export class Selection {
  readonly wanted = new Map<string, Wanted>();
  readonly passedOver = new Set<string>();
  /** Those that have been looked at in sorting them. With thousands of ignored files, a second look would be felt. */
  readonly described = new Map<string, Entry | undefined>();
  private readonly reaches: Reaches;
  private ignoredSeen = 0;

  private constructor(
    private readonly project: Project,
    private readonly top: string,
    readonly contents: Contents,
    wishes: Wishes,
  ) {
    this.reaches = new Reaches(wishes.reaches ?? []);
  }

  static async of(project: Project, checkout: Checkout, wishes: Wishes, last: Snapshot): Promise<Selection> {
    const contents = await (wishes.look ?? lookAt(checkout)).contents();
    const selection = new Selection(project, checkout.path, contents, wishes);
    await selection.sortCheckout("", selection.contents);
    await selection.addEmptyFolders();
    selection.addWithinPassedOver(wishes.paths ?? [], last);
    return selection;
  }

  /** A submodule's files count as this checkout's. Its own index, HEAD and refs do not. */
  private async sortCheckout(prefix: string, contents: Contents): Promise<void> {
    const { edited, untracked, ignored, submodules, folders } = contents;
    for (const path of edited) if (!submodules.includes(path)) this.want(prefix + path, "edited", ["edits"]);
    const sourceFolders = new Set(folders);
    const repositories: string[] = [];
    for (const path of untracked) {
      const cache = foldersAbove(path).find((folder) => isCacheName(folder) && !folders.has(folder));
      const isInOwnFolder = path.includes("/") && !folders.has(posix.dirname(path));
      if (cache) this.passedOver.add(prefix + cache);
      else if (this.isFolder(prefix + path)) repositories.push(prefix + path);
      else this.want(prefix + path, "untracked", isInOwnFolder ? ["untracked", "folders"] : ["untracked"]);
      addFoldersOf(path, sourceFolders);
    }

    const isCache = cacheMatcher(join(this.top, prefix), this.project.config.caches, sourceFolders);
    const isCacheFromTop = (path: string) => isCache(path.slice(prefix.length));
    // The files come first, so that no folder uses up the count before a `.env` is reached.
    const { files = [], whole = [] } = Object.groupBy(ignored, (path) =>
      this.isFolder(prefix + path) ? "whole" : "files",
    );
    for (const path of [...files, ...whole]) {
      const cache = isCache(path) ? path : foldersAbove(path).find((folder) => isCache(folder, true));
      if (cache) this.passedOver.add(prefix + cache);
      else this.sortIgnored(prefix + path, isCacheFromTop);
    }
    for (const path of repositories) this.sortRepository(path, isCacheFromTop);

    await mapLimited(submodules, async (name) => {
      const [path, folder] = [prefix + name, join(this.top, prefix, name)];
      const gitDir = await gitDirOf(folder);
      if (gitDir) await this.sortCheckout(`${path}/`, await lookAt({ path: folder, gitDir }).contents());
      this.passOver(path, IN_REPOSITORY);
    });
  }

  private sortIgnored(start: string, isCache: (path: string) => boolean): void {
    const contents: Content[] = this.isFolder(start) ? ["ignored", "folders"] : ["ignored"];
    const { small, large, caches } = this.bySize(start, isCache, (path) => this.hasOwnGit(path));
    for (const path of caches) this.passedOver.add(path);
    for (const path of small) this.want(path, "ignored", contents);
    for (const path of large) this.passOver(path, contents, isCache);
  }

  /** A nested repository. Git is never run in it, because a stranger's settings there could make git run commands. */
  private sortRepository(start: string, isCache: (path: string) => boolean): void {
    if (!isWorktreeLink(join(this.top, start, ".git"))) {
      const isOpaque = (path: string) => path === `${start}/.git` || (path !== start && this.hasOwnGit(path));
      const { small } = this.bySize(start, (path) => isCache(path) || isCacheName(path), isOpaque);
      for (const path of small) if (path !== start && !isOpaque(path)) this.want(path, "ignored", IN_REPOSITORY);
    }
    this.passOver(start, IN_REPOSITORY);
  }

  /** A folder that is opaque, unreadable or too full counts as large. */
  private bySize(start: string, isCache: (path: string) => boolean, isOpaque: (folder: string) => boolean) {
    const [small, large, caches]: [string[], string[], string[]] = [[], [], []];
    let seen = this.ignoredSeen;
    walk(this.top, start, (path, isFolder) => {
      if (++seen > MOST_IGNORED_PATHS) return false;
      const isClosed = () => isFolder && (isOpaque(path) || !isReadable(join(this.top, path)));
      const list = isCache(path) ? caches : isClosed() || this.sizeOf(path) > MOST_SMALL_BYTES ? large : small;
      return list.push(path) > 0 && list === small;
    });
    if (seen > MOST_IGNORED_PATHS) {
      // Once the count is used up, the walk has not even begun.
      const atTop = small.length > 0 ? this.smallFilesAtTopOf(start).filter((path) => !isCache(path)) : [];
      this.ignoredSeen += atTop.length;
      return { small: atTop, large: [start], caches: [] };
    }
    this.ignoredSeen = seen;
    return { small, large, caches };
  }

  private smallFilesAtTopOf(folder: string): string[] {
    const names = listFolder(join(this.top, folder));
    const paths = names.length > MOST_NAMES_AT_TOP ? [] : names.map((name) => `${folder}/${name}`);
    return paths.filter((path) => !this.isFolder(path) && this.sizeOf(path) <= MOST_SMALL_BYTES);
  }

  private hasOwnGit(folder: string): boolean {
    return entryAt(join(this.top, folder, ".git")) !== undefined;
  }

  /** Leaves out `start`, except what the call is seen to destroy in it. A worktree in there has its own snapshots. */
  private passOver(start: string, contents: Content[], isCache: (path: string) => boolean = isCacheName): void {
    this.passedOver.add(start);
    const repositories: string[] = [];
    for (const reached of this.reaches.startsIn(start, contents)) {
      walk(this.top, reached, (path, isFolder) => {
        const dotGit = join(this.top, path, ".git");
        if (isFolder && (isCache(path) || isCacheName(path) || !isReadable(dirname(dotGit)) || isWorktreeLink(dotGit)))
          return false;
        if (isFolder && entryAt(dotGit)) repositories.push(path);
        const found: Content[] = repositories.some((top) => isWithin(top, path))
          ? [...contents, "repositories"]
          : contents;
        if (this.reaches.taking(path, found).length > 0) this.want(path, "ignored", found);
        return this.reaches.startsIn(path, found).length > 0;
      });
    }
  }

  /** Git's status does not show them, and asking for them takes a second look. */
  private async addEmptyFolders(): Promise<void> {
    const contents: Content[] = ["untracked", "folders"];
    if (!this.reaches.all.some(({ takes, isGuess }) => !isGuess && takes.includes("folders"))) return;
    const listed = await gitRecords(this.top, ["ls-files", "-z", "--others", "--directory", "--exclude-standard"]);
    const isPassedOver = isUnder([...this.passedOver]);
    for (const folder of listed.filter((path) => path.endsWith("/"))) {
      for (const start of this.reaches.startsIn(folder.slice(0, -1), contents)) {
        walk(this.top, start, (path, isFolder) => {
          if (!isFolder || isPassedOver(path) || !isReadable(join(this.top, path))) return false;
          if (!this.wanted.has(path)) this.want(path, "untracked", contents);
          return true;
        });
      }
    }
  }

  /** Adds `paths`, and what the last snapshot saved in places that are passed over, unless it is large and has changed. */
  private addWithinPassedOver(paths: string[], last: Snapshot): void {
    const isPassedOver = isUnder([...this.passedOver]);
    for (const path of paths) {
      const role = this.wanted.get(path)?.role ?? (isPassedOver(path) ? "ignored" : undefined);
      if (role) this.wanted.set(path, { role, isPressing: true });
    }
    for (const saved of last.files.values()) {
      const { path } = saved;
      if (!hasBytes(saved) || this.wanted.has(path) || !isPassedOver(path)) continue;
      const [now] = describeEntries(this.top, [path]).filter((entry) => entry.path === path);
      const isCheap =
        now?.type !== "file" || now.size <= MOST_SMALL_BYTES || (saved.type === "file" && isUntouched(saved, now));
      // A submodule's file that its status no longer lists has been committed or reverted.
      const role = saved.role === "edited" || saved.role === "clean" ? "clean" : "ignored";
      if (isCheap) this.wanted.set(path, { role, isPressing: false });
    }
  }

  private want(path: string, role: Role, contents: Content[]): void {
    const takers = this.reaches.all.length > 0 ? this.reaches.taking(path, contents) : [];
    const isDoomed = takers.some(({ isGuess }) => !isGuess);
    // A submodule's own status has told its role already.
    const known = this.wanted.get(path)?.role ?? role;
    this.wanted.set(path, { role: known, isDoomed, isPressing: known !== "ignored" || isDoomed });
  }

  private isFolder(path: string): boolean {
    return this.describe(path)?.type === "folder";
  }

  private sizeOf(path: string): number {
    const entry = this.describe(path);
    return entry?.type === "file" ? entry.size : 0;
  }

  private describe(path: string): Entry | undefined {
    return this.described.getOrInsertComputed(path, () => describeEntry(this.top, path));
  }
}
