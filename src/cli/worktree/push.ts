import type { Pushed } from "../../engine/landing/remote/push";
import { push } from "../../engine/landing/remote/push";
import { isBranchName } from "../../engine/lifecycle/placement";
import { treeward } from "../../engine/platform/next-action";
import { printable, quote } from "../../engine/platform/text";
import { label } from "../../engine/state/lease";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import { offerTrust } from "../trust";
import { SOURCES_FLAG, sourcesNamed } from "./flags";
import { reportFailures } from "./setbacks";

export default defineCommand({
  details:
    "It runs the [land] checks, and pushes each lease's commits to a branch of their own. It never pushes to a target, and never erases a commit that someone else has added. " +
    "A push cannot be undone. Without a name, it pushes the lease that you stand in.",
  examples: ["treeward push login-fix --pr", "treeward push --branch fix/login --draft"],
  args: {
    lease: SOURCES_FLAG,
    branch: { type: "string", valueHint: "NAME", description: "Its name on the remote, which is remembered" },
    pr: { type: "boolean", description: "Open its pull or merge request, or find it, with gh, glab or tea" },
    draft: { type: "boolean", description: "The same, and open it as a draft" },
    "no-check": { type: "boolean", description: "Do not run the checks" },
  },

  async run({ branch, pr, draft }, context) {
    // citty reads a flag that starts with "no-" as the negation of another.
    const skipChecks = "no-check" in context.given;
    const project = await context.project();
    const wanted = sourcesNamed(project, context);
    if (branch !== undefined && wanted.length > 1) throw usage("--branch goes with one lease");
    if (branch !== undefined && !(await isBranchName(project, branch)))
      throw usage(`${quote(branch)} is not a valid branch name`);
    if (!skipChecks && project.config.commands.repository.check?.length) await offerTrust(project, context);
    const { pushed, failures, warnings } = await push(project, wanted, {
      branch,
      opensRequest: pr || draft,
      isDraft: draft,
      skipChecks,
    });

    const flags = [
      branch && ["--branch", branch],
      pr && "--pr",
      draft && "--draft",
      skipChecks && "--no-check",
    ].flatMap((flag) => flag || []);
    const { failed, ...report } = reportFailures(failures, "did not go through", (leases) =>
      treeward("push", ...leases, ...flags),
    );
    return {
      ...report,
      data: { pushed: pushed.map(viewOf), failed },
      text: pushed.flatMap(describe).map(printable).join("\n"),
      warnings,
    };
  },
});

function viewOf({ lease: { leaseId, rid }, remote, branch, commit, url, request }: Pushed) {
  return { leaseId, rid, remote, branch, commit, url, number: request?.number ?? null };
}

function describe({ lease, remote, branch, commit, isNew, request, url }: Pushed): string[] {
  const place = `${remote}/${branch}`;
  return [
    isNew
      ? `Pushed ${label(lease)} to ${place}, at ${commit.slice(0, 10)}.`
      : `${place} has all of ${label(lease)} already.`,
    ...(url ? [request ? `Its request is #${request.number}: ${url}` : url] : []),
  ];
}
