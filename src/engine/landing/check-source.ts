// Whose checks judge a landing. They come from the person's own treeward.toml, never from a lease.

import { join } from "node:path";
import type { Project } from "../config/project";
import { loadConfig } from "../config/project";
import { areCommandsTrusted, usableCommands } from "../config/trust";
import { branchesOfLeases } from "../lifecycle/branches";
import { TreewardError } from "../platform/errors";
import { encodeLossless } from "../platform/file-names";
import { HEADS, holdsBranch } from "../platform/git/refs";
import { tryGit } from "../platform/git/run";
import { type CommandLine, gitIn, treeward } from "../platform/next-action";
import { withScratchFolder } from "../platform/scratch-folder";

export interface Checks {
  /** The configuration that the checks' tree is set up by. */
  project: Project;
  commands: string[];
  warning?: string;
}

/** The main checkout may be on another branch than the target, with an older file or none. */
export async function checksFor(project: Project, target: string): Promise<Checks> {
  const [ours, theirs] = [project, await asConfiguredOn(project, target)];
  const checksIn = (one: Project | undefined) =>
    one?.config.commands.repository.check?.length ? one.config.commands.repository.check : undefined;
  const differs = checksIn(theirs) && !Bun.deepEquals(checksIn(theirs), checksIn(ours));
  const chosen =
    theirs && checksIn(theirs) && areCommandsTrusted(theirs) && (differs || !areCommandsTrusted(ours)) ? theirs : ours;

  // The checks must run, so a lack of trust is an error here, where setup would only warn.
  if (checksIn(chosen) && !areCommandsTrusted(chosen)) throw untrusted("treeward.toml", [treeward("trust")]);
  const isSkipped = differs && chosen === ours;
  if (isSkipped && !checksIn(ours))
    throw untrusted(`the treeward.toml of ${target}`, [gitIn(project.mainDir, "switch", target), treeward("trust")]);
  const warning = `The treeward.toml of ${target} has other checks, which nobody has accepted. Those of the main checkout ran.`;
  return { project: chosen, commands: usableCommands(chosen).check ?? [], warning: isSkipped ? warning : undefined };
}

/** Undefined where the main checkout's file is the target's, or the target has none or is a lease's own. */
async function asConfiguredOn(project: Project, target: string): Promise<Project | undefined> {
  const { mainCheckout, commonDir } = project;
  if (!mainCheckout || holdsBranch(project, commonDir, target) || branchesOfLeases(project).has(target))
    return undefined;
  const { ok, stdout } = await tryGit(mainCheckout, ["cat-file", "blob", `${HEADS}${target}:treeward.toml`]);
  if (!ok) return undefined;
  return withScratchFolder("config", async (folder) => {
    await Bun.write(join(folder, "treeward.toml"), encodeLossless(stdout));
    return { ...project, config: loadConfig(project, folder) };
  });
}

function untrusted(file: string, nextActions: CommandLine[]): TreewardError {
  return new TreewardError(
    "TRUST_REQUIRED",
    `Nobody has accepted the checks in ${file}, and nothing lands unchecked.`,
    nextActions,
  );
}
