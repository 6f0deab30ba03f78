// What a repository has put in a checkout, as opposed to the person.

import { readlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { entryAt, linksOnTheWay } from "../files";
import { upwardsFrom, withForwardSlashes } from "../paths";
import { git } from "./run";

/**
 * Whether git tracks `path` or something below it, in a submodule too. Git is asked at the top of a checkout: a
 * tracked folder can pose as a bare repository, whose configuration would make git run a program.
 */
export async function isTracked(path: string): Promise<boolean> {
  const top = upwardsFrom(dirname(path)).find((folder) => entryAt(join(folder, ".git")));
  if (!top) return false;
  return (await git(top, ["ls-files", "--", `:(literal,icase)${withForwardSlashes(relative(top, path))}`])) !== "";
}

/** The first link that the repository placed between the top of `checkout` and `path`, or at `path`. */
export async function trackedLinkTo(checkout: string, path: string, hopsLeft = 40): Promise<string | undefined> {
  const [link] = linksOnTheWay(checkout, path);
  if (!link) return undefined;
  if (await isTracked(link)) return link;
  // The person's own link may lead back into the checkout, and on through one of the repository's.
  const onward = resolve(dirname(link), readlinkSync(link), relative(link, path));
  return hopsLeft > 0 ? trackedLinkTo(checkout, onward, hopsLeft - 1) : link;
}
