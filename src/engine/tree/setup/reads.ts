// Finds out what `prepare` reads, from the access times of a tree's files and folders. The usual `relatime` mount moves
// one at the first read after a write, or if it is old. So those that have been read already are first set far back.

import { lutimesSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onDisk } from "../../platform/file-names";
import { entryAt, everythingIn, listFolder, readText } from "../../platform/files";
import { tryGit } from "../../platform/git/run";
import { addFoldersOf, readTracked } from "../../platform/git/status";
import { randomId } from "../../platform/ids";
import { mapLimited } from "../../platform/parallel";
import type { Reads } from "../../state/spares";
import { FILE_CLOCK_TICK_MS, hashOf } from "../entries";
import type { Tree } from "../inspect";

const LONG_AGO = new Date(86_400_000);
/** What git is asked by an installer that only looks for the repository, or puts its hooks there. */
const BLIND_TO_COMMITS =
  /^(config|version|rev-parse( (--(show-|git-|absolute-git-dir|is-|path-format)\S*|hooks\S*|info\S*))*$)/;
const SHORT_COMMIT_LENGTH = 7;

/**
 * Which times are set back. That makes git read the file again, which a spare has time for. A new lease sets back only
 * those that would not move otherwise, and a tree that someone works in is left as it is.
 */
type SettingBack = "all" | "needed" | "none";

export class ReadWatch {
  private constructor(
    private readonly tree: Tree,
    private readonly files: string[],
    private readonly folders: string[],
    /** By absolute path. Undefined where the file system records no reads. */
    private readonly accessTimes: Map<string, number | undefined> | undefined,
  ) {}

  /** `included` are the files of `.worktreeinclude` that have been copied into the tree. */
  static async begin(tree: Tree, included: string[], settingBack: SettingBack): Promise<ReadWatch> {
    const { tracked, folders } = await readTracked(tree.path);
    for (const path of included) addFoldersOf(path, folders);
    const [files, listed] = [
      [...tracked, ...included],
      ["", ...folders],
    ];
    if (!recordsReads(tree.path) || !recordsReads(tree.gitDir)) return new ReadWatch(tree, files, listed, undefined);

    const setsAllBack = settingBack === "all" || (settingBack === "needed" && !(await recordsFirstReads(tree.gitDir)));
    const watched = [
      ...[...files, ...listed].map((path) => join(tree.path, path)),
      join(tree.gitDir, "index"),
      join(tree.gitDir, "HEAD"),
    ];
    const accessTimes = watched.map((path) => {
      const entry = entryAt(path);
      const isStuck = entry && settingBack === "needed" && entry.atimeMs > entry.ctimeMs;
      return [path, setsAllBack || isStuck ? setBack(path) : entry?.atimeMs] as const;
    });
    // A read within the clock's tick would leave the same time.
    if (!setsAllBack) await Bun.sleep(2 * FILE_CLOCK_TICK_MS);
    return new ReadWatch(tree, files, listed, new Map(accessTimes));
  }

  get variables(): Record<string, string> {
    return {
      // Every git command opens HEAD, so git has to say which ones ran.
      GIT_TRACE: this.traceFile,
      // Setting the access times back has moved the change times, which git's plumbing would take for edits.
      GIT_CONFIG_PARAMETERS: `${process.env.GIT_CONFIG_PARAMETERS ?? ""} 'core.trustctime=false'`.trimStart(),
    };
  }

  /** Undefined if what it made may depend on the whole commit. Ask before anything else looks at the tree. */
  async end(commit: string): Promise<Reads | undefined> {
    const { path: top, gitDir } = this.tree;
    const commands = Array.from(
      (readText(this.traceFile) ?? "").matchAll(/trace: built-in: git (.*)/g),
      ([, command = ""]) => command,
    );
    rmSync(this.traceFile, { force: true });
    // A file that was replaced counts too. One outside a sparse checkout's cone was never there.
    const wasRead = (path: string) => (entryAt(path)?.atimeMs ?? 0) > (this.accessTimes?.get(path) ?? 0);
    if (!this.accessTimes || wasRead(join(gitDir, "index"))) return undefined;
    const among = (paths: string[]) => paths.filter((path) => wasRead(join(top, path)));
    const [opened, folders] = [new Set(among(this.files)), among(this.folders)];
    if (wasRead(join(gitDir, "HEAD"))) {
      // If no git ran, a library has read HEAD. If git asked for no commit, a library shows only by writing the commit's id.
      const isBlind = commands.length > 0 && commands.every((command) => BLIND_TO_COMMITS.test(command));
      if (!isBlind || (await mayMention(top, commit))) return undefined;
    }
    return { files: [...opened, ...(await this.copiedApartFrom(opened))], folders };
  }

  /** A hard link moves no access time, and neither does the clone that a copy is on APFS, Btrfs or XFS. */
  private async copiedApartFrom(opened: Set<string>): Promise<string[]> {
    const top = this.tree.path;
    const given = new Set(this.files);
    const made = everythingIn(top).filter((path) => !given.has(path));
    const sizeOf = (path: string) => {
      const entry = entryAt(join(top, path));
      return entry?.isFile() ? entry.size : undefined;
    };
    const [originals, copies] = [Map.groupBy(given.difference(opened), sizeOf), Map.groupBy(made, sizeOf)];
    const copied: string[] = [];
    const hash = (path: string) => hashOf(join(top, path)).catch(() => "unreadable");
    for (const [size, paths] of originals) {
      if (size === undefined || !copies.has(size)) continue;
      const contents = new Set(await mapLimited(copies.get(size) ?? [], hash));
      for (const path of paths) if (contents.has(await hash(path))) copied.push(path);
    }
    return copied;
  }

  private get traceFile(): string {
    return join(this.tree.gitDir, "treeward-trace");
  }
}

async function mayMention(top: string, commit: string): Promise<boolean> {
  const search = ["grep", "--no-index", "--quiet", "--fixed-strings", commit.slice(0, SHORT_COMMIT_LENGTH)];
  return (await tryGit(top, search)).exitCode !== 1;
}

/** Both a file's and a folder's reads must show. Windows records them up to an hour late, which this sees as never. */
function recordsReads(folder: string): boolean {
  const probe = join(folder, `.treeward-probe-${randomId()}`);
  writeFileSync(probe, "probe");
  for (const path of [probe, folder]) setBack(path);
  readFileSync(probe);
  listFolder(folder);
  const isRecorded = [probe, folder].every((path) => (entryAt(path)?.atimeMs ?? 0) > 2 * LONG_AGO.getTime());
  rmSync(probe);
  return isRecorded;
}

/** Whether the first read of a new file shows without help. */
async function recordsFirstReads(folder: string): Promise<boolean> {
  const probe = join(folder, `.treeward-probe-${randomId()}`);
  writeFileSync(probe, "probe");
  const before = entryAt(probe)?.atimeMs;
  await Bun.sleep(2 * FILE_CLOCK_TICK_MS);
  readFileSync(probe);
  const isRecorded = entryAt(probe)?.atimeMs !== before;
  rmSync(probe);
  return isRecorded;
}

/** Returns the access time that it has then. */
function setBack(path: string): number | undefined {
  const entry = entryAt(path);
  if (entry) lutimesSync(onDisk(path), LONG_AGO, entry.mtimeMs / 1000);
  return entry && LONG_AGO.getTime();
}
