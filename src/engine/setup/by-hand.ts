// Setup and teardown of a lease that is in use. The lease names us meanwhile, so that nothing else acts on it.

import { folderOf } from "../leases/exec";
import { isEnded, type Lease } from "../leases/lease";
import { requireIdle } from "../leases/operator";
import { siteOf } from "../leases/site";
import { updateLease } from "../leases/store";
import type { Project } from "../project";
import { thisProcess } from "../system/process";
import { setUp } from "./setup";
import { type Settlement, settle, tearDown } from "./teardown";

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
