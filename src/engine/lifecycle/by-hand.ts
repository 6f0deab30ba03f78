// Setup and teardown of a lease that is in use. The lease names us meanwhile, so that nothing else acts on it.

import type { Project } from "../config/project";
import { thisProcess } from "../platform/process";
import { isEnded, type Lease } from "../state/lease";
import { requireIdle } from "../state/operator";
import { updateLease } from "../state/store";
import { setUp } from "../tree/setup/setup";
import { type Settlement, settle, tearDown } from "../tree/setup/teardown";
import { siteOf } from "../tree/site";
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

export function tearDownNow(project: Project, lease: Lease): Promise<Settlement> {
  if (isEnded(lease)) return settle(project, lease.leaseId);
  return asOperator(project, lease, async (current) => {
    const site = await siteOf(project, current);
    return tearDown(project, current, site.state === "tree" ? site.path : undefined);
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
