// Shows all that one candidate would bring to its target.

import type { Project } from "../../config/project";
import { git, showGit } from "../../platform/git/run";
import { PLAIN_DIFF } from "../../platform/git/tree-diff";
import { withScratchObjects } from "../../platform/git/trial-merge";
import { someOf } from "../../platform/text";
import { requireActive } from "../../state/store";
import type { Candidate } from "./candidates";
import { Contribution, IN_FULL } from "./contribution";

interface DiffRequest {
  /** A line for each file, in place of the patch. */
  stat: boolean;
  /**
   * A "person" gets `git diff` as they have set it up. A "pipe" gets plain bytes, and the "caller" the same as text.
   */
  to: "person" | "pipe" | "caller";
  colour: boolean;
}

export async function diffOf(project: Project, candidate: Candidate, { stat, to, colour }: DiffRequest) {
  if (candidate.kind === "live") requireActive(project, candidate.lease);
  return withScratchObjects(project, async (objects) => {
    const contribution = await Contribution.of(project, objects, candidate, IN_FULL);
    // Never from memory: in a partial clone, measuring also fetches what the patch needs.
    const { base, result: end, size } = await contribution.measure();
    const plain = [...PLAIN_DIFF, ...(stat ? ["--stat"] : ["--patch", "--binary"])];
    const dressed = ["diff", ...(colour ? [] : ["--no-color"]), ...(stat ? ["--stat"] : [])];
    const args = [...(to === "person" ? dressed : ["--no-pager", ...plain]), base, end, "--"];
    // That variable can take away the context that `git apply` needs.
    const env = { ...objects, ...(to !== "person" && { GIT_DIFF_OPTS: "" }) };
    const result = { base, size, warnings: warningsAbout(contribution), text: undefined as string | undefined };
    if (to === "caller") result.text = await git(project.mainDir, args, { env });
    else if (size.files > 0) await showGit(project.mainDir, args, env);
    return result;
  });
}

function warningsAbout({ candidate, uncommitted }: Contribution): string[] {
  const { folder, holdings } = (candidate.kind === "live" && candidate.found) || {};
  const paused = holdings?.work.find(({ kind }) => kind === "operation");
  const nestedRepositories = uncommitted?.nestedRepositories ?? [];
  const entangled = (candidate.borrowed.entangled ?? []).map((commit) => commit.slice(0, 10));
  return [
    entangled.length > 0 &&
      `It cannot land as shown: between its own commits lies work that has since been undone, in ${someOf(entangled)}.`,
    folder && folder.state !== "tree" && `There is no checkout to read at ${folder.path}, so only commits are shown.`,
    paused && `It has ${paused.summary}, so its files are shown as they stand midway.`,
    nestedRepositories.length > 0 &&
      `The work in ${someOf(nestedRepositories)} is not shown: each is a repository of its own.`,
  ].filter((warning) => typeof warning === "string");
}
