// A lease's holder writes in its own tree: not in the main checkout, and not in another lease's.

import { join, relative } from "node:path";
import { readGateRules } from "../../config/files";
import type { Decision } from "../../grants/decision";
import { canonical } from "../../platform/files";
import { locateOutermost } from "../../platform/git/locate";
import { repositoryAt } from "../../platform/git/repository";
import type { HasState } from "../../platform/layout";
import { REPORTS_FOLDER } from "../../platform/layout";
import { gitIn, spell, treeward } from "../../platform/next-action";
import { isWithin } from "../../platform/paths";
import type { Dialect } from "../../shell/operations";
import { leaseIdAt, spareIdAt } from "../../state/marker";
import { labelOfId } from "../../state/names";
import type { CallerLease } from "../caller-leases";
import type { GateContext } from "../request";

interface Write {
  path: string;
  /** Set if it is git that writes. */
  subcommand?: string;
}

export async function judgeFence(context: GateContext, writes: Write[]): Promise<Decision | undefined> {
  const { leases, location, call } = context;
  const dialect = call.action.kind === "shell" ? call.action.dialect : "bash";
  const own = leases.at(-1);
  if (!own || !location) return undefined;
  const repository = await repositoryAt(location);
  const { commonDir, stateDir } = repository;
  for (const { subcommand, ...write } of writes) {
    const path = canonical(write.path);
    const there = await locateOutermost(path);
    if (!there?.checkout || canonical(there.commonDir) !== commonDir || isWithin(stateDir, path)) continue;
    const isMain = there.gitDir === there.commonDir;
    const leaseId = isMain ? undefined : leaseIdAt(there.gitDir);
    const isOpen = isMain
      ? isWithin(join(there.checkout, REPORTS_FOLDER), path) && !subcommand
      : leaseId
        ? leases.some((lease) => lease.leaseId === leaseId)
        : !spareIdAt(there.gitDir);
    if (isOpen || !(await readGateRules(repository)).fence) continue;

    const corrected = join(own.path, relative(there.checkout, path));
    const place = isMain
      ? "the main checkout"
      : leaseId
        ? `the tree of lease ${labelOfId(repository, leaseId)}`
        : "a spare";
    const problem = `${path} is in ${place}, and you work in ${own.path}.`;
    const remedy = subcommand
      ? await gitRemedy(repository, subcommand, corrected, own, dialect)
      : `Write to: ${corrected}`;
    return { kind: "deny", code: "OUTSIDE_LEASE", subject: path, why: `${problem} ${remedy}` };
  }
  return undefined;
}

async function gitRemedy(state: HasState, subcommand: string, corrected: string, own: CallerLease, dialect: Dialect) {
  if (subcommand !== "merge") return `Run git there: ${spell(gitIn(corrected, subcommand), dialect)}`;
  const { spellIn } = await import("../../state/names");
  return `To bring your commits to their target, run: ${spellIn(state, treeward("land", own))}`;
}
