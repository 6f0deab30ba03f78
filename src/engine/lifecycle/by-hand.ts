// Setup and teardown of a lease that is in use. The lease names us meanwhile, so that nothing else acts on it.

import type { Project } from "../config/project";
import { thisProcess } from "../platform/process";
import { isEnded, type Lease } from "../state/lease";
import { requireIdle } from "../state/operator";
import { updateLease } from "../state/store";
import { setUp } from "../tree/setup/setup";
import { runPendingTeardown, type TeardownResult, tearDown } from "../tree/setup/teardown";
import { treeStateOf } from "../tree/tree-state";
import { folderOf } from "./exec";

export function setUpAgain(project: Project, lease: Lease): Promise<Lease> {
  return asOperator(project, lease, async (current) => {
    const path = await folderOf(project, current);
    return setUp(
      project,
      { ...current, path },
      { pristine: false, deadline: Date.now() + project.config.setupTimeoutMs },
    );
  });
}

export function tearDownNow(project: Project, lease: Lease): Promise<TeardownResult> {
  if (isEnded(lease)) return runPendingTeardown(project, lease.leaseId);
  return asOperator(project, lease, async (current) => {
    const folder = await treeStateOf(project, current);
    return tearDown(project, current, folder.state === "tree" ? folder.path : undefined);
  });
}

async function asOperator<Result>(project: Project, { leaseId }: Lease, task: (lease: Lease) => Promise<Result>) {
  const lease = await updateLease(project, leaseId, (current) => {
    requireIdle(project, current);
    return { operator: thisProcess() };
  });
  try {
    return await task(lease);
  } finally {
    await updateLease(project, leaseId, { operator: null });
  }
}
