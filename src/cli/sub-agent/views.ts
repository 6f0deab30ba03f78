import type { Project } from "../../engine/config/project";
import { describeRelease, howToUndo } from "../../engine/lifecycle/release-notes";
import { treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import type { Finalized } from "../../engine/sessions/dispatch/progress";
import type { Dispatch } from "../../engine/sessions/dispatch/records";
import { label } from "../../engine/state/lease";
import type { CommandResult } from "../framework/result";

export function viewOfDispatch(dispatch: Dispatch) {
  const { dispatchId, sessionId, rid, role, isolation, leaseId, reportPath } = dispatch;
  const { createdAt, heartbeatAt, note, outcome, finalizedAt } = dispatch;
  return {
    dispatchId,
    sessionId,
    rid,
    role,
    isolation,
    leaseId,
    reportPath,
    status: outcome ?? "open",
    createdAt,
    heartbeatAt,
    note,
    outcome,
    finalizedAt,
  };
}

export function reportFinalized(
  project: Project,
  { dispatch, repeated, lease, work }: Finalized,
): CommandResult & { text: string } {
  const { released, obstacle, failure } = lease ?? {};
  const lines = [
    `Dispatch ${dispatch.dispatchId} (${dispatch.rid}) ${repeated ? "was already" : "is"} ${dispatch.outcome}.`,
  ];
  if (released)
    lines.push(`Released ${label(released.lease)}.`, ...describeRelease(released), howToUndo(project, released));
  lines.push(...(work?.lines ?? []));
  const release = lease && {
    result: released ? "released" : failure ? "failed" : "kept",
    reason: failure ?? obstacle?.text ?? null,
  };
  return {
    data: { dispatch: viewOfDispatch(dispatch), repeated, release: release ?? null, work: work ?? null },
    text: lines.map(printable).join("\n"),
    warnings: [
      ...(lease && obstacle ? [`Lease ${label(lease.lease)} was kept: it ${obstacle.text}.`] : []),
      ...(failure ? [`The lease could not be released: ${failure}`] : []),
      ...(released?.owed ?? []).map((step) => `Still owed: ${step}`),
    ],
    nextActions: lease && !released ? [treeward("status", lease.lease)] : [],
  };
}
