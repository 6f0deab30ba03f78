import { quote } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { aboutOwnLease, CONTRACT, howToStayIn } from "../briefing";
import type { Dispatch } from "./records";

/** Both the title and the prompt carry it, because a client tells us one early and the other late. */
function markOf({ dispatchId }: Dispatch): string {
  return `[dispatch ${dispatchId}]`;
}

export function dispatchIdIn(text: string): string | undefined {
  return /\[dispatch ([0-9a-f]+)\]/.exec(text)?.[1];
}

export function titleOf(dispatch: Dispatch): string {
  return `${dispatch.role} ${dispatch.rid} ${markOf(dispatch)}`;
}

export function promptOf(dispatch: Dispatch, lease: Lease | undefined, task: string): string {
  const { dispatchId, rid, role, reportPath } = dispatch;
  const ids = `--dispatch-id ${dispatchId}`;
  return [
    `${markOf(dispatch)} You are the ${role} for request ${rid}.`,
    CONTRACT,
    whereToWork(dispatch, lease),
    `Your report goes to ${reportPath}. Pipe it to: treeward sub-agent artifact --rid ${quote(rid)} --role ${quote(role)} ${ids}\n` +
      `On a long task, say how far you are with: treeward sub-agent heartbeat ${ids} --note <text>`,
    `Your task:\n\n${task}`,
  ].join("\n\n");
}

function whereToWork({ launch }: Dispatch, lease: Lease | undefined): string {
  if (lease) return `${aboutOwnLease(lease)}\n${howToStayIn(lease)}`;
  if (launch) return "You start in a leased worktree of your own. Work and commit only there, and spawn no other.";
  return "This task has no worktree of its own.";
}
