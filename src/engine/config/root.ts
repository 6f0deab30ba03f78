// The one resolver that decides where worktrees go.

import { mkdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import * as z from "zod/mini";
import { bookkeepingOf, nearestExisting, requireWritable } from "../platform/access";
import { TreewardError } from "../platform/errors";
import { canonical } from "../platform/files";
import { excludeFromGit } from "../platform/git/exclude";
import { statePath } from "../platform/layout";
import { isInMemoryApartFrom, reachOfMount } from "../platform/mounts";
import { isWithin } from "../platform/paths";
import { isConfined, isInPassingSandbox } from "../platform/process";
import { readDisposable, writeRecord } from "../platform/records";
import { share } from "../platform/sharing";
import type { Project } from "./project";
import {
  isCheckoutOrGitFolder,
  isShapedByRepository,
  noteRootInUse,
  passesTrackedLink,
  resolveRoot,
} from "./root-risks";
import { usableRoot } from "./trust";

const clientRootSchema = z.object({ folder: z.string(), isInUse: z.boolean() });

export interface Folders {
  home: string;
  commonDir: string;
  root: string;
}

export function worktreeRoot(project: Project): string {
  const configured = usableRoot(project);
  if (configured === undefined) return canonical(defaultRoot(project));
  const root = resolveRoot(project.home, configured);
  if (isCheckoutOrGitFolder(project, root)) {
    throw new TreewardError(
      "CONFIG_INVALID",
      `worktree.root (${root}) must be a folder of its own, not the checkout or its git folder. Nothing was changed.`,
    );
  }
  return root;
}

/** The client's own folder for trees, unless another root is configured or the repository controls that folder. */
export function allowedClientRoot(project: Project, folder: string): string | undefined {
  const { home, mainCheckout, commonDir } = project;
  // A client does not count the folder around a `.bare` as part of the repository.
  if (!mainCheckout && home !== commonDir) return undefined;
  const root = resolveRoot(home, folder);
  if (usableRoot(project) !== undefined) return root === worktreeRoot(project) ? root : undefined;
  return isShapedByRepository(project, folder) ? undefined : root;
}

/** Where a client's own trees go. `folder` is the one that its sandbox needs just now. */
export function chooseClientRoot(project: Project, folder: string | undefined): string {
  const root = folder && allowedClientRoot(project, folder);
  const before = readDisposable(clientRootFile(project), clientRootSchema);
  const now = root ? { folder, isInUse: true } : before && { ...before, isInUse: false };
  if (now && !Bun.deepEquals(now, before)) writeRecord(clientRootFile(project), now);
  return root || worktreeRoot(project);
}

/** Every folder in which we have put trees. */
export function allRoots(project: Project): string[] {
  const { folder } = readDisposable(clientRootFile(project), clientRootSchema) ?? {};
  const noted = folder && !passesTrackedLink(project, folder) ? [resolveRoot(project.home, folder)] : [];
  return [...new Set([worktreeRoot(project), ...noted])];
}

/** Spares go to a client's own root while that is in use, because most trees are then asked for there. */
export function spareRoot(project: Project): string {
  const noted = readDisposable(clientRootFile(project), clientRootSchema);
  return (noted?.isInUse && allowedClientRoot(project, noted.folder)) || worktreeRoot(project);
}

export function foldersOf(project: Project): Folders {
  return { home: project.home, commonDir: project.commonDir, root: worktreeRoot(project) };
}

/** Throws unless a tree can be added in `root`, and will still be there after this command. */
export function requireRoomForTree(project: Project, root = worktreeRoot(project)): void {
  requireWritable(...bookkeepingOf(project), root);
  if (!wouldVanish(project, root)) return;
  const problem = `${root} is in memory that only this sandbox or container sees, and a tree there would vanish with it`;
  const way = "Open that folder to it, or set [worktree] root in treeward.toml";
  throw new TreewardError("NOT_WRITABLE", `${problem}. ${way}. Nothing was changed.`);
}

/** A configured root may be in memory, unless that memory belongs to a sandbox that ends with this command. */
function wouldVanish(project: Project, root: string): boolean {
  const nearest = nearestExisting(root);
  const reach = isInMemoryApartFrom(project.commonDir, nearest) && reachOfMount(nearest);
  if (!reach || reach === "lent") return false;
  return isInPassingSandbox() || (usableRoot(project) === undefined && (reach === "private" || isConfined()));
}

/** Creates a root, hidden from git if it lies in the repository. Only a purge removes it. */
export function ensureRoot(project: Project, root = worktreeRoot(project)): string {
  const { mainCheckout } = project;
  if (mainCheckout && isWithin(mainCheckout, root)) excludeFromGit(project, relative(mainCheckout, root));
  if (mkdirSync(root, { recursive: true }) || root === canonical(defaultRoot(project))) share(project, root);
  if (project.config.root.repository !== undefined && root === worktreeRoot(project)) noteRootInUse(project, root);
  return root;
}

function clientRootFile(project: Project): string {
  return statePath(project, "installs", "client-root.json");
}

function defaultRoot({ home, commonDir }: Project): string {
  const name = basename(home).replace(/\.git$/, "");
  // A submodule's sibling would lie inside its superproject's checkout, and trees never nest.
  const superproject = /^(.+?)(?:[/\\]\.(?:git|bare)|\.git)[/\\](?:.+[/\\])?modules[/\\]/.exec(commonDir)?.[1];
  return superproject ? `${superproject}-${name}.worktrees` : join(dirname(home), `${name}.worktrees`);
}
