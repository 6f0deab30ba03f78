import { takeInventory } from "../../engine/reporting/inventory";
import { defineCommand } from "../framework/command";
import { renderInventory } from "./inventory-view";

export default defineCommand({
  details:
    "Leases first, then spares, unmanaged worktrees, stray folders, branches that await merge, and owed teardowns.",
  examples: ["treeward worktree list", "treeward worktree list --all --size"],
  args: {
    all: { type: "boolean", description: "Also show ended leases, which can be restored" },
    size: { type: "boolean", description: "Measure each tree's disk use" },
  },
  async run({ all = false, size = false }, context) {
    const { warnings, gaps, ...inventory } = await takeInventory(await context.project(), { all, size });
    const { leases, owed } = inventory;
    const needsRepair =
      owed.length > 0 ||
      leases.some(({ interrupted, folder }) => interrupted || !["tree", "unseen"].includes(folder ?? "tree"));
    return {
      data: inventory,
      text: renderInventory(inventory, size),
      warnings: [...warnings, ...gaps],
      nextActions: [
        ...(needsRepair ? ["treeward worktree prune"] : []),
        ...(warnings.length + inventory.strays.length > 0 ? ["treeward doctor"] : []),
        ...(gaps.length > 0 ? ["treeward worktree conflicts"] : []),
      ],
    };
  },
});
