import type { Project } from "../../config/project";
import { createLease, type LeaseRequest } from "../../lifecycle/create";
import { randomId } from "../../platform/ids";
import { withLock } from "../../platform/lock";
import { spell, treeward, unquoted } from "../../platform/next-action";
import { timestamp } from "../../platform/units";
import { dispatchKey, spawnerKey } from "../../state/holders";
import type { Lease, Ownership } from "../../state/lease";
import { hideReports, reportPath } from "../../tree/reports";
import type { Agent } from "../agent";
import { aboutOwnLease, CONTRACT, howToStayIn } from "../briefing";
import { type Dispatch, markOf, recordDispatchEvent, saveDispatch } from "./records";

interface DispatchRequest extends Pick<Dispatch, "rid" | "role" | "isolation"> {
  task: string;
  ttlMs: number | undefined;
  image: string | undefined;
  checkout: LeaseRequest["checkout"];
  notes: string[];
  ownership: Ownership;
  agent: Agent;
  /** Leave the lease to the client's create hook, the only way to start its sub-agent inside the tree. */
  native: boolean;
}

export interface Dispatched {
  dispatch: Dispatch;
  lease: Lease | undefined;
  prompt: string;
  toolCall: ReturnType<Agent["subAgentCall"]>;
}

export async function dispatchTask(project: Project, request: DispatchRequest): Promise<Dispatched> {
  const { rid, role, isolation, task, native, checkout, notes } = request;
  const { sessionId, owner } = request.ownership;
  const dispatchId = randomId();
  const terms = { dispatchId, sessionId, rid, role, owner, purpose: summaryOf(task) };
  const ttlMs = request.ttlMs ?? project.config.ttlMsFor(role);
  const report = reportPath(project, terms);
  const lease =
    isolation === "none" || native
      ? undefined
      : await createLease(project, {
          ...terms,
          ttlMs,
          name: `${rid}-${role}`,
          checkout,
          notes,
          tenure: "agent",
          working: [],
          holders: [dispatchKey(dispatchId), spawnerKey(sessionId)],
          container: isolation === "container" ? { image: request.image } : undefined,
        });

  const dispatch: Dispatch = {
    ...terms,
    isolation,
    ttlMs,
    leaseId: lease?.leaseId ?? null,
    launch: native ? "awaited" : null,
    reportPath: report,
    createdAt: timestamp(),
    heartbeatAt: null,
    note: null,
    outcome: null,
    finalizedAt: null,
  };
  await withLock(project, "dispatches", (locked) => saveDispatch(locked, dispatch));
  hideReports(project);
  recordDispatchEvent(project, dispatch, "dispatch");
  const prompt = promptOf(dispatch, lease, task);
  const toolCall = request.agent.subAgentCall({ title: titleOf(dispatch), prompt, isolated: native });
  return { dispatch, lease, prompt, toolCall };
}

function summaryOf(task: string): string {
  const [line = ""] = task.trim().split(/\r?\n/, 1);
  return [...line.slice(0, 200)].slice(0, 80).join("");
}

function titleOf(dispatch: Dispatch): string {
  return `${dispatch.role} ${dispatch.rid} ${markOf(dispatch)}`;
}

function promptOf(dispatch: Dispatch, lease: Lease | undefined, task: string): string {
  const { dispatchId, rid, role, reportPath } = dispatch;
  const report = treeward("sub-agent artifact", "--rid", rid, "--role", role, "--dispatch-id", dispatchId);
  const progress = treeward("sub-agent heartbeat", "--dispatch-id", dispatchId, "--note", unquoted("<text>"));
  return [
    `${markOf(dispatch)} You are the ${role} for request ${rid}.`,
    CONTRACT,
    whereToWork(dispatch, lease),
    `Your report goes to ${reportPath}. Pipe it to: ${spell(report)}\n` +
      `On a long task, say how far you are with: ${spell(progress)}`,
    `Your task:\n\n${task}`,
  ].join("\n\n");
}

function whereToWork({ launch }: Dispatch, lease: Lease | undefined): string {
  if (lease) return `${aboutOwnLease(lease)}\n${howToStayIn(lease)}`;
  if (launch) return "You start in a leased worktree of your own. Work and commit only there, and spawn no other.";
  return "This task has no worktree of its own.";
}
