// The one resolver that decides where worktrees go.

import { mkdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { TreewardError } from "../platform/errors";
import { canonical } from "../platform/files";
import { excludeFromGit } from "../platform/git/exclude";
import { isWithin } from "../platform/paths";
import { share } from "../platform/sharing";
import type { Project } from "./project";
import { isCheckoutOrGitFolder, noteRootInUse, resolveRoot } from "./root-risks";
import { usableRoot } from "./trust";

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

/** Creates the root, hidden from git if it lies in the repository. Nothing ever removes it. */
export function ensureRoot(project: Project): string {
  const root = worktreeRoot(project);
  const { mainCheckout } = project;
  if (mainCheckout && isWithin(mainCheckout, root)) excludeFromGit(project, relative(mainCheckout, root));
  if (mkdirSync(root, { recursive: true }) || root === canonical(defaultRoot(project))) share(project, root);
  if (project.config.root.repository !== undefined) noteRootInUse(project, root);
  return root;
}

function defaultRoot({ home, commonDir }: Project): string {
  const name = basename(home).replace(/\.git$/, "");
  // A submodule's sibling would lie inside its superproject's checkout, and trees never nest.
  const superproject = /^(.+?)(?:[/\\]\.(?:git|bare)|\.git)[/\\](?:.+[/\\])?modules[/\\]/.exec(commonDir)?.[1];
  return superproject ? `${superproject}-${name}.worktrees` : join(dirname(home), `${name}.worktrees`);
}
