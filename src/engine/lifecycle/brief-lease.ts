import type { Project } from "../config/project";
import { unlogged } from "../history/operations";
import type { Lease } from "../state/lease";
import { createLease, type LeaseRequest } from "./create";

/**
 * For a command that ends the lease before it returns. Such commands are how places become free, so `max_active` does not
 * stop it, and they may just have removed the tree that their caller stands in. A setup that fails is in `setup.failure`.
 */
export function createBriefLease(project: Project, request: LeaseRequest): Promise<Lease> {
  const config = { ...project.config, maxActive: Number.POSITIVE_INFINITY };
  return createLease(
    { ...unlogged(project), config, callerDir: project.mainDir },
    { ...request, keepFailed: true, isBrief: true },
  );
}
