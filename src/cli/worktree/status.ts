import { describeConflicts } from "../../engine/landing/review/review";
import { entryAt } from "../../engine/platform/files";
import { describeSize } from "../../engine/platform/git/tree-diff";
import { plural } from "../../engine/platform/text";
import { reportOn } from "../../engine/reporting/inventory";
import { findAttempt } from "../../engine/state/lookup";
import { describeWork } from "../../engine/tree/holdings";
import { logFile } from "../../engine/tree/setup/log";
import { remarksOn, whatWasSaved } from "../board/inventory";
import { describeAgent } from "../board/rows";
import { describeRequest, timeLeft } from "../board/tables";
import { defineCommand } from "../framework/command";
import { renderFields } from "../framework/table";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details: "Its terms, the work in it, its conflicts, who is using it, and the variables that its commands get.",
  examples: ["treeward status login-fix"],
  args: leaseFlags(),
  async run(args, context) {
    const project = await context.project();
    const { lease, rivals, gaps } = await reportOn(project, findAttempt(project, leaseName(args, context)));
    const { leaseId, ending, env, work, changes, agent, check, pushed, pr } = lease;
    const log = entryAt(logFile(project, leaseId)) ? logFile(project, leaseId) : null;
    const text = renderFields([
      ["lease", `${leaseId} (${lease.status})`],
      ["name", lease.shortName === leaseId || lease.shortName === lease.rid ? lease.name : lease.shortName],
      ["rid", lease.rid],
      ["role", lease.role],
      ["purpose", lease.purpose],
      ["state", ending ? null : lease.state],
      ["agent", agent && [agent.client, describeAgent(agent)].filter(Boolean).join(", ")],
      [agent?.status === "waiting" ? "waits for" : "last said", agent?.message],
      ["heartbeat", lease.note],
      ["path", lease.path],
      ["branch", `${lease.head ?? lease.branch ?? "detached"}, ${plural(lease.ahead, "commit")} ahead`],
      ["target", lease.target && `${lease.target}, which it is ${plural(lease.behind, "commit")} behind`],
      ["changes", changes && (changes.files > 0 ? describeSize(changes) : "none")],
      ...rivals.map((one, index): [string, string] => [
        index ? "" : "conflicts",
        `with ${describeConflicts([one], 20)}`,
      ]),
      ["check", check && `${check.status}, at ${check.at}; the log is ${check.log}`],
      [
        "pushed",
        pushed &&
          `${pushed.remote}/${pushed.branch}${pushed.commit ? ` at ${pushed.commit.slice(0, 10)}` : ", which has gone"}`,
      ],
      ["request", pr && `${describeRequest(pr)}: ${pr.url}`],
      ["base", `${lease.baseRef} at ${lease.baseCommit.slice(0, 10)}`],
      ["image", lease.image],
      ["session", lease.sessionId],
      ["owner", lease.ownerPid ? `pid ${lease.ownerPid}` : "nobody"],
      ["expires", ending ? null : `${lease.expiresAt} (${timeLeft(lease)})`],
      ["ended", ending && `${ending.at} (${ending.reason})`],
      ["saved", ending && whatWasSaved(lease)],
      ["at risk", ending ? null : describeWork(work, 20) || "nothing"],
      ...(ending ? [] : remarksOn(lease)).map((remark): [string, string] => ["note", `It ${remark}.`]),
      ["log", log],
      ...Object.entries(env).map(([name, value], index): [string, string] => [index ? "" : "env", `${name}=${value}`]),
    ]);
    return { data: { lease, env, log }, text, warnings: [...lease.warnings, ...gaps] };
  },
});
