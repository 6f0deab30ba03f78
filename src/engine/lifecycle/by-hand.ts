// Setup and teardown of a lease that is in use.

import type { Project } from "../config/project";
import { isEnded, type Lease } from "../state/lease";
import { maintain } from "../state/transitions";
import { setUp } from "../tree/setup/setup";
import { runPendingTeardown, type TeardownResult, tearDown } from "../tree/setup/teardown";
import { treeStateOf } from "../tree/tree-state";
import { folderOf } from "./exec";

export function setUpAgain(project: Project, lease: Lease): Promise<Lease> {
  return maintain(project, lease.leaseId, async (current) => {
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
  return maintain(project, lease.leaseId, async (current) => {
    const folder = await treeStateOf(project, current);
    return tearDown(project, current, folder.state === "tree" ? folder.path : undefined);
  });
}
