import type { Project } from "../config/project";
import { unlogged } from "../history/operations";
import type { Lease } from "../state/lease";
import { createLease, type LeaseRequest } from "./create";

/**
 * For a command that ends the lease before it returns. `max_active` does not apply, because such commands free places.
 * It starts from the main checkout, since the caller's tree may just have been removed. If setup fails, the lease is
 * returned with `setup.failure`.
 */
export function createBriefLease(project: Project, request: LeaseRequest): Promise<Lease> {
  const config = { ...project.config, maxActive: Number.POSITIVE_INFINITY };
  return createLease(
    { ...unlogged(project), config, callerDir: project.mainDir },
    { ...request, keepFailed: true, isBrief: true },
  );
}
