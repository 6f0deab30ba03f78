// The `git push` itself: one commit to one branch, on condition that the branch is still as it was seen.

import type { Project } from "../../config/project";
import type { Published } from "../../lineage/published";
import { nameOnRemote } from "../../lineage/published";
import { Fetcher, withoutLogins } from "../../platform/git/fetch";
import { HEADS } from "../../platform/git/refs";
import { askGit, gitAsPerson } from "../../platform/git/run";
import { program, unquoted } from "../../platform/next-action";
import type { Candidate } from "../review/candidates";
import { Setback, syncing } from "../setback";

/** Returns the link that the remote gave. The person's hooks run, and git may ask them for a password. */
export async function send(project: Project, offer: Candidate & { tip: string }, published: Published) {
  const { remote, branch, tip: expected = "" } = published;
  const cwd = await folderToPushFrom(project, offer, remote);
  const ref = HEADS + branch;
  // With that setting git would push the submodules alone, and report success.
  const skipsOwnCommits = (await askGit(cwd, ["config", "--get", "push.recurseSubmodules"])) === "only";
  const { ok, stderr } = await gitAsPerson(cwd, [
    "push",
    "--porcelain",
    "--no-follow-tags",
    ...(skipsOwnCommits ? ["--recurse-submodules=on-demand"] : []),
    `--force-with-lease=${ref}:${expected}`,
    "--",
    remote,
    `${offer.tip}:${ref}`,
  ]);
  const said = withoutLogins(stderr);
  if (ok) return /^remote: .*?(https?:\/\/\S+)/m.exec(said)?.[1];

  const lastLines = said.split("\n").filter((line) => line.trim());
  const place = nameOnRemote(published);
  if (!/^!\t\S+\t\[rejected\]/m.test(said))
    throw new Setback("PUSH_REJECTED", `The push to ${place} failed.`, [], { lastLines });
  const { tips } = await new Fetcher(project, project.config.fetchTimeoutMs).list(remote, [branch]);
  if (!tips || tips.get(branch) !== published.tip)
    throw new Setback("PUSH_REJECTED", `${place} has moved meanwhile.`, syncing(project, offer), { lastLines });
  throw new Setback(
    "PUSH_REJECTED",
    `${remote} pushes to another repository than it fetches from, so others' commits there cannot be seen. Give that one a remote of its own.`,
    [
      program("git", "remote", "add", "fork", unquoted("<url>")),
      program("git", "config", `branch.${published.local}.pushRemote`, "fork"),
    ],
  );
}

/** Git's hook runs there. A remote that is given by a relative path can be reached only from the main checkout. */
async function folderToPushFrom({ mainDir }: Project, offer: Candidate, remote: string): Promise<string> {
  const folder = offer.kind === "live" ? offer.found?.folder : undefined;
  const url = await askGit(mainDir, ["remote", "get-url", "--push", "--", remote]);
  return folder?.state === "tree" && !url?.startsWith(".") ? folder.path : mainDir;
}
