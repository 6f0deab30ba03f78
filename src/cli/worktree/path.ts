import { folderOf } from "../../engine/lifecycle/exec";
import { printable } from "../../engine/platform/text";
import { findLive } from "../../engine/state/lookup";
import { repositoryThatHad } from "../../engine/state/repositories";
import { defineCommand } from "../framework/command";
import type { Context } from "../framework/context";
import type { Flags } from "../framework/flags";
import { leaseFlags, leaseName } from "./flags";

export const PATH_FLAGS = {
  ...leaseFlags(),
  lease: {
    ...leaseFlags().lease,
    description: "An id or its prefix, a rid, a branch or a path (default: the main checkout)",
  },
} as const satisfies Flags;

export default defineCommand({
  details: "With no name, it prints the main checkout.",
  examples: ['code "$(treeward path login-fix)"'],
  args: PATH_FLAGS,
  async run(args, context) {
    const { path, lease } = await findPlace(args, context);
    return { data: { path, leaseId: lease?.leaseId ?? null }, text: printable(path) };
  },
});

export async function findPlace(args: Parameters<typeof leaseName>[0], context: Context) {
  const wanted = leaseName(args, context);
  // `treeward cd` is the way out of a tree that someone else has released.
  const repository = (await repositoryThatHad(context.dir)) ?? (await context.repository());
  const lease = wanted.name === undefined ? undefined : findLive(repository, wanted);
  const path = lease ? await folderOf(repository, lease) : repository.home;
  return { repository, lease, path };
}
