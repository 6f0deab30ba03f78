import { folderOf } from "../../engine/lifecycle/exec";
import { printable } from "../../engine/platform/text";
import { findLive } from "../../engine/state/lookup";
import { repositoryThatHad } from "../../engine/state/repositories";
import { defineCommand } from "../framework/command";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details: "With no name, it prints the main checkout.",
  examples: ['code "$(treeward worktree path login-fix)"'],
  args: {
    ...leaseFlags(),
    lease: {
      ...leaseFlags().lease,
      description: "An id or its prefix, a rid, a branch or a path (default: the main checkout)",
    },
  },
  async run(args, context) {
    const wanted = leaseName(args, context);
    // `treeward cd` is the way out of a tree that someone else has released.
    const repository = (await repositoryThatHad(context.dir)) ?? (await context.repository());
    const lease = wanted.name === undefined ? undefined : findLive(repository, wanted);
    const path = lease ? await folderOf(repository, lease) : repository.home;
    return { data: { path, leaseId: lease?.leaseId ?? null }, text: printable(path) };
  },
});
