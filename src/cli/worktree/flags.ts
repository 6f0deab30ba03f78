// Flags that several commands share.

import type { Project } from "../../engine/config/project";
import type { Source } from "../../engine/landing/ready";
import { findLeaseOrBranch } from "../../engine/lifecycle/branches";
import type { CheckoutOptions } from "../../engine/lifecycle/start";
import type { Lease } from "../../engine/state/lease";
import type { LeaseName } from "../../engine/state/lookup";
import { type findAny, findAttempt } from "../../engine/state/lookup";
import { liveLeases } from "../../engine/state/store";
import type { Context } from "../framework/context";
import type { Flags, LeaseKind } from "../framework/flags";
import { countFlag, usage } from "../framework/parse";

export function leaseFlags(completes: LeaseKind = "lease") {
  return {
    lease: {
      type: "positional",
      required: false,
      completes,
      description: "An id or its prefix, a rid, a branch or a path (default: the lease you stand in)",
    },
    "lease-id": { type: "string", valueHint: "LEASE", completes, description: "The same, as a flag" },
  } as const satisfies Flags;
}

export function leaseName(args: { lease?: string; "lease-id"?: string }, { dir }: Context): LeaseName {
  const { lease, "lease-id": flag } = args;
  if (lease !== undefined && flag !== undefined) throw usage("Name the lease once: by --lease-id or without it");
  // An unset shell variable must not come to mean the lease one stands in, or every lease by prefix.
  if (lease?.trim() === "") throw usage("The lease's name is empty");
  return { name: lease ?? flag, dir };
}

export const LEASES_FLAG = {
  type: "positional",
  required: false,
  repeatable: true,
  completes: "lease",
  description: "One or more of: an id or its prefix, a rid, a branch or a path",
} as const;

export const SOURCES_FLAG = { ...LEASES_FLAG, completes: "lease-or-branch" } as const;

export function leaseNames({ given, dir }: Context): LeaseName[] {
  if (given.lease?.some((name) => name.trim() === "")) throw usage("A lease's name is empty");
  return (given.lease ?? []).map((name) => ({ name, dir }));
}

/** Leases or kept branches, and by default the lease that the caller stands in. */
export function sourcesNamed(project: Project, context: Context): Source[];
export function sourcesNamed(project: Project, context: Context, all: boolean | undefined): Source[] | "all";
export function sourcesNamed(project: Project, context: Context, all?: boolean): Source[] | "all" {
  const names = leaseNames(context);
  if (all && names.length > 0) throw usage("Name leases or pass --all, not both");
  if (all) return "all";
  return (names.length > 0 ? names : [{ name: undefined, dir: context.dir }]).map((name) =>
    findLeaseOrBranch(project, name),
  );
}

export const TERMS_FLAGS = {
  role: { type: "string", valueHint: "ROLE", description: "Who works in it; sets the TTL (default: agent)" },
  purpose: { type: "string", valueHint: "TEXT", description: "What it is for, for people to read" },
  ttl: { type: "string", valueHint: "30m", description: "How long it lasts without activity" },
} as const satisfies Flags;

export const RID_FLAG = { type: "string", valueHint: "RID", description: "The request it is for" } as const;
export const START_FLAGS = {
  base: {
    type: "string",
    valueHint: "REF",
    description:
      "Where it starts: a ref, or head for your HEAD (default: the remote's trunk, freshly fetched, or else HEAD)",
  },
  from: {
    type: "string",
    valueHint: "LEASE",
    completes: "lease",
    description: "Start at that lease's tip, live or ended, and target its branch",
  },
  pr: { type: "string", valueHint: "N", description: "Fetch that pull or merge request, and start there" },
  detach: { type: "boolean", description: "Make no branch, as for a bisect or a review" },
  "with-changes": {
    type: "boolean",
    description: "Start at your HEAD, or at --from, with a copy of its uncommitted changes",
  },
} as const satisfies Flags;

type StartArgs = { base?: string; from?: string; pr?: string; detach?: boolean; "with-changes"?: boolean };

export function checkoutFrom(project: Project, args: StartArgs, { dir }: Context): CheckoutOptions {
  const { base, from, pr, detach } = args;
  if ([base, from, pr].filter(Boolean).length > 1) throw usage("Choose one of --base, --from and --pr");
  const pullRequest = countFlag("pr", pr?.replace(/^[#!]/, ""))?.toString();
  const source = from === undefined ? undefined : findAttempt(project, { name: from, dir });
  return { base, from: source, pullRequest, detach, withChanges: args["with-changes"] };
}

export const IMAGE_FLAG = { type: "string", valueHint: "IMAGE", description: "For --isolation container" } as const;
export const DRY_RUN_FLAG = { type: "boolean", description: "Show what would be done and change nothing" } as const;

export function checkImageFlag(image: string | undefined, isolation: string | undefined): void {
  if (image && isolation !== "container") throw usage("--image needs --isolation container");
}

/** Every name is looked up before anything is done. */
export function leasesNamed(
  project: Project,
  args: Parameters<typeof leaseName>[0] & { all?: boolean },
  context: Context,
  find: typeof findAny,
): Lease[] {
  const first = leaseName(args, context);
  if (args.all && first.name !== undefined) throw usage("Name leases or give --all, not both");
  if (args.all)
    return liveLeases(project)
      .where(({ status }) => status === "active")
      .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const leases = [first, ...leaseNames(context).slice(1)].map((name) => find(project, name));
  return [...new Map(leases.map((lease) => [lease.leaseId, lease])).values()];
}
