// What any path held at a snapshot, whether the snapshot saved it or git has it.

import { chmodSync, copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project";
import { git, gitRecords, tryGit } from "../platform/git/run";
import { PLAINLY, withScratchIndex } from "../platform/git/scratch-index";
import type { IndexState } from "../platform/git/status";
import { pathIn, SUBMODULE_MODE } from "../platform/git/status";
import { mapLimited } from "../platform/parallel";
import { foldersAbove, withForwardSlashes } from "../platform/paths";
import { withScratchFolder } from "../platform/scratch-folder";
import type { Entry, Store } from "../tree/entries";
import { describeEntries, hashOf } from "../tree/entries";
import { returnLfsObjects } from "./lfs";
import type { Checkpoint, Snapshot } from "./snapshot";
import { essenceOf, hasBytes } from "./snapshot";
import { saveEntries, storeOf } from "./store";
import type { Timeline } from "./timeline";

/** A file as the index had it, which is in no snapshot. */
interface InGit {
  path: string;
  type: "git";
  /** Its mode and its object. */
  blob: string;
}

export type Version = Exclude<Entry, { type: "folder" }> | InGit | { path: string; type: "unknown" };

/** Filters and a partial clone may have to fetch. */
const CHECKOUT_MS = 600_000;
const EXECUTABLE = 0o100;

export class Picture {
  constructor(
    readonly checkpoint: Checkpoint,
    readonly snapshot: Snapshot,
    private readonly committed: Map<string, string>,
  ) {}

  /** As in its commit. */
  base(path: string): Version {
    const blob = this.committed.get(path);
    return blob ? inGit(path, blob) : { path, type: "absent" };
  }

  staged(path: string): IndexState {
    const blob = this.committed.get(path);
    return this.snapshot.index.get(path) ?? { stages: blob ? [`${blob} 0`] : [] };
  }

  /** As in its index. In a conflict, that is the first version that there is. */
  indexed(path: string): Version {
    const [stage] = this.staged(path).stages;
    return stage ? inGit(path, stage.slice(0, -" 0".length)) : { path, type: "absent" };
  }

  file(path: string): Version {
    const { files } = this.snapshot;
    const saved = files.get(path);
    if (saved?.type === "unsaved") return { path, type: "unknown" };
    if (saved) return saved.type === "folder" ? { path, type: "absent" } : saved;
    const above = foldersAbove(path).map((folder) => files.get(folder)?.type);
    if (above.some((type) => type === "file" || type === "link" || type === "absent")) return { path, type: "absent" };
    const indexed = this.indexed(path);
    return indexed.type === "absent" && above.includes("unsaved") ? { path, type: "unknown" } : indexed;
  }

  /** Whether no commit has the path as it was. */
  isUncommitted(path: string): boolean {
    const role = this.snapshot.files.get(path)?.role;
    return (
      (role !== undefined && role !== "clean" && role !== "parent") ||
      !Bun.deepEquals(this.indexed(path), this.base(path))
    );
  }

  paths(): string[] {
    return [...new Set([...this.committed.keys(), ...this.snapshot.index.keys(), ...this.snapshot.files.keys()])];
  }
}

function inGit(path: string, blob: string): Version {
  return blob.startsWith(SUBMODULE_MODE) ? { path, type: "unknown" } : { path, type: "git", blob };
}

/** Opens a timeline's snapshots, and lays out in a scratch folder what only git has of them. */
export class Gallery {
  private readonly listings = new Map<string | null, Promise<Map<string, string>>>();
  private readonly laidOut = new Map<string, Version>();
  private readonly sources = new Map<string, string>();
  private folders = 0;

  constructor(
    readonly project: Project,
    readonly timeline: Timeline,
    /** Where to run git, whose attributes and filters decide what a checked-out file holds. */
    readonly cwd: string,
    private readonly scratch: string,
  ) {}

  /** Where the bytes of a file are, once it has been through `layOut`. */
  readonly store: Store = (entry) => this.sources.get(entry.hash) ?? storeOf(this.project)(entry);

  /** Undefined if it has expired. */
  async open(number: number | null): Promise<Picture | undefined> {
    const checkpoint = number === null ? undefined : this.timeline.checkpoint(number);
    if (!checkpoint) return undefined;
    const listing = this.listings.getOrInsertComputed(checkpoint.tip, (tip) => filesOfCommit(this.cwd, tip));
    return new Picture(checkpoint, this.timeline.read(checkpoint), await listing);
  }

  /** Checks out the versions that only git has. Those of one call share a folder, so their paths must not clash. */
  async layOut(versions: Version[]): Promise<Version[]> {
    const keyOf = ({ path, blob }: InGit) => `${blob} 0\t${path}`;
    const missing = versions.filter((version) => version.type === "git").filter((one) => !this.laidOut.has(keyOf(one)));
    if (missing.length > 0) {
      const folder = this.newFolder();
      await returnLfsObjects(
        this.project,
        missing.map(({ blob }) => blob.split(" ")[1] ?? ""),
      );
      await withScratchIndex(async (env) => {
        const input = missing.map((one) => `${keyOf(one)}\0`).join("");
        const quietly = [...PLAINLY, "-c", "core.hooksPath=/dev/null"];
        await git(this.cwd, [...quietly, "update-index", "-z", "--index-info"], { env, input });
        await git(this.cwd, [...quietly, "checkout-index", "--all", `--prefix=${withForwardSlashes(folder)}/`], {
          env,
          timeoutMs: CHECKOUT_MS,
        });
      });
      const entries = new Map(
        describeEntries(
          folder,
          missing.map(({ path }) => path),
        ).map((entry) => [entry.path, entry]),
      );
      await mapLimited(missing, async (one) => {
        const entry = entries.get(one.path);
        if (entry?.type === "file") {
          entry.hash = await hashOf(join(folder, one.path));
          this.sources.set(entry.hash, join(folder, one.path));
        }
        this.laidOut.set(keyOf(one), hasBytes(entry) ? entry : { path: one.path, type: "unknown" });
      });
    }
    return versions.map((version) =>
      version.type === "git" ? (this.laidOut.get(keyOf(version)) ?? version) : version,
    );
  }

  /** Lays out in one batch the files that comparing these paths will need. One by one, each would start git twice. */
  async layOutAhead(pictures: Picture[], paths: string[]): Promise<void> {
    const mixed = paths.filter((path) => pictures.some((picture) => hasBytes(picture.file(path))));
    for (const picture of pictures) await this.layOut(mixed.map((path) => picture.file(path)));
  }

  async isSame(one: Version, other: Version): Promise<boolean> {
    if (one.type === "unknown" || other.type === "unknown") return false;
    if (one.type === "git" && other.type === "git") return one.blob === other.blob;
    if (one.type !== "git" && other.type !== "git") return essenceOf(one) === essenceOf(other);
    if (one.type === "absent" || other.type === "absent") return false;
    // Git records only the executable bit of a mode.
    const asGitSees = (version?: Version) =>
      version?.type === "file" ? [version.hash, version.mode & EXECUTABLE] : version?.type === "link" && version.target;
    const [[first], [second]] = [await this.layOut([one]), await this.layOut([other])];
    return Bun.deepEquals(asGitSees(first), asGitSees(second));
  }

  /** The file that holds its bytes, if it is a file. */
  async sourceOf(version: Version): Promise<string | undefined> {
    const [entry] = await this.layOut([version]);
    return entry?.type === "file" ? this.store(entry) : undefined;
  }

  /** `current` with the change from `base` to `wanted`, in the store. Undefined where git cannot merge them. */
  async merge(base: Version, current: Version, wanted: Version): Promise<Version | undefined> {
    const [now] = await this.layOut([current]);
    const [[from], [to]] = [await this.layOut([base]), await this.layOut([wanted])];
    if (now?.type !== "file" || from?.type !== "file" || to?.type !== "file") return undefined;
    const merged = join(this.newFolder(), "merged");
    copyFileSync(this.store(now), merged);
    chmodSync(merged, 0o600);
    const sides = [this.store(from), this.store(to)];
    // Git merges no binary file, not even where only its mode is to change.
    const isMerged = from.hash === to.hash || (await tryGit(this.cwd, ["merge-file", "-q", "--", merged, ...sides])).ok;
    if (!isMerged) return undefined;
    const mode = (from.mode ^ to.mode) & EXECUTABLE ? to.mode : now.mode;
    const [saved] = await saveEntries(this.project, [{ ...now, mode, hash: "", stamp: undefined }], () => merged);
    return saved?.type === "file" ? saved : undefined;
  }

  newFolder(): string {
    const folder = join(this.scratch, `${this.folders++}`);
    mkdirSync(folder);
    return folder;
  }
}

/** The mode and the object of each. */
export async function filesOfCommit(cwd: string, tip: string | null): Promise<Map<string, string>> {
  const records = tip ? await gitRecords(cwd, ["ls-tree", "-r", "-z", "--full-tree", tip]) : [];
  return new Map(
    records.map((record) => [pathIn(record), record.slice(0, record.indexOf("\t")).replace(/ [a-z]+ /, " ")]),
  );
}

export function withGallery<Result>(
  project: Project,
  timeline: Timeline,
  cwd: string,
  task: (gallery: Gallery) => Promise<Result>,
) {
  return withScratchFolder("history", (scratch) => task(new Gallery(project, timeline, cwd, scratch)));
}
