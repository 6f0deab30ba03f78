// Refs that keep alive the commits and the staged files that snapshots name. Each is called after its object, so two
// agents never want the same ref for different things.

import { readText } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { git, gitLines } from "../platform/git/run";
import type { IndexState } from "../platform/git/status";
import { SUBMODULE_MODE } from "../platform/git/status";
import type { Locked } from "../platform/lock";
import type { Paused } from "../tree/paused";
import { keepLfsObjects } from "./lfs";
import { DURABLY, idsIn } from "./rescue/pin";
import { storeOf } from "./store";

export const SNAPSHOT_PINS = "refs/treeward/history/";

/** In the detail of an entry that needs objects which no snapshot names. */
export interface Pinned {
  pinned: { commits: string[]; blobs: string[] };
}

/** Runs no hooks, and waits for another git's locks on refs. */
const PATIENTLY = [
  "core.hooksPath=/dev/null",
  "core.filesRefLockTimeout=10000",
  "core.packedRefsTimeout=10000",
  "reftable.lockTimeout=10000",
].flatMap((setting) => ["-c", setting]);

/** `known` are commits whose large files have been kept already. */
export async function pinObjects(
  repository: Repository,
  commits: string[],
  blobs: string[],
  known: string[] = [],
): Promise<void> {
  const ids = [...commits, ...(await treeOf(repository, blobs))];
  if (ids.length === 0) return;
  await updatePins(repository, ids, []);
  await keepLfsObjects(repository, ids, known);
}

/** Leaves as few pins as keep just these alive. */
export async function repin(
  repository: Locked<"store", Repository>,
  commits: string[],
  blobs: string[],
): Promise<void> {
  const { mainDir } = repository;
  const input = commits.map((commit) => `${commit}\n^${commit}^@\n`).join("");
  const heads = input ? await gitLines(mainDir, ["rev-list", "--ignore-missing", "--stdin"], { input }) : [];
  const wanted = new Set([...heads, ...(await treeOf(repository, blobs))]);
  const present = new Set(await gitLines(mainDir, ["for-each-ref", "--format=%(refname:lstrip=3)", SNAPSHOT_PINS]));
  await updatePins(repository, [...wanted.difference(present)], [...present.difference(wanted)]);
}

/** The commits that a paused operation has written down. */
export async function commitsOfPaused(repository: Repository, { files, refs }: Paused): Promise<string[]> {
  const texts = files.flatMap((entry) => (entry.type === "file" ? (readText(storeOf(repository)(entry)) ?? "") : []));
  const ids = [...idsIn(texts), ...refs.map(({ id }) => id)];
  const input = `${ids.join("\n")}\n`;
  return ids.length > 0
    ? gitLines(repository.mainDir, ["rev-list", "--no-walk", "--ignore-missing", "--stdin"], { input })
    : [];
}

export function blobsIn(states: Iterable<IndexState>): string[] {
  const stages = [...states].flatMap(({ stages }) => stages).filter((stage) => !stage.startsWith(SUBMODULE_MODE));
  return [...new Set(stages.map((stage) => stage.split(" ")[1] ?? ""))];
}

/** One flat tree, or none. Unlike a commit, it does not show in `git log --all`. */
async function treeOf({ mainDir }: Repository, blobs: string[]): Promise<string[]> {
  const input = blobs.map((id) => `100644 blob ${id}\t${id}\n`).join("");
  return input ? gitLines(mainDir, [...DURABLY, "mktree", "--missing"], { input }) : [];
}

async function updatePins({ mainDir }: Repository, added: string[], removed: string[]): Promise<void> {
  const lines = [
    ...[...new Set(added)].map((id) => `update ${SNAPSHOT_PINS}${id} ${id}\n`),
    ...removed.map((id) => `delete ${SNAPSHOT_PINS}${id}\n`),
  ];
  if (lines.length > 0)
    await git(mainDir, [...DURABLY, ...PATIENTLY, "update-ref", "--stdin"], {
      input: lines.join(""),
      outlivesUs: true,
    });
}
