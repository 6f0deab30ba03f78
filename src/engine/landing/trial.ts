// Tries a configuration once: a tree is set up from the caller's commit, checked, and removed.

import type { Project } from "../config/project";
import { usableCommands } from "../config/trust";
import { TreewardError } from "../platform/errors";
import { resolveCommit } from "../platform/git/refs";
import type { Fault } from "./check";
import { Checker } from "./check";
import { inLandingQueue } from "./queue";

/** Undefined if all went well. */
export async function tryConfiguration(project: Project): Promise<Fault | undefined> {
  const commit = await resolveCommit(project.callerDir, "HEAD");
  if (!commit) throw new TreewardError("BASE_NOT_FOUND", "HEAD has no commit yet, so there is nothing to try.");
  const { check = [] } = usableCommands(project);
  // With no checks, the setup is all there is to try.
  const checker = new Checker(project, check.length > 0 ? check : ["true"], { again: true });
  return inLandingQueue(project, () => checker.faultIn(commit, "the new configuration"));
}
