import { resolve } from "node:path";
import { adoptFolder } from "../../engine/lifecycle/adopt";
import { checkName } from "../../engine/platform/ids";
import { expandHome } from "../../engine/platform/paths";
import { printable } from "../../engine/platform/text";
import { viewOf } from "../../engine/reporting/inventory";
import { DEFAULT_ROLE, label, personalOwnership, warningsOf } from "../../engine/state/lease";
import { defineCommand } from "../framework/command";
import { durationFlag } from "../framework/parse";
import { RID_FLAG, TERMS_FLAGS } from "./flags";

export default defineCommand({
  details:
    "The tree stays where it is. Its branch is never deleted, and no setup is run. A folder that was cut off from its lease gets that lease back.",
  examples: ["treeward adopt ../app-experiment --rid experiment"],
  args: {
    path: { type: "positional", required: false, completes: "path", description: "The worktree (default: this one)" },
    rid: { ...RID_FLAG, description: "The request it is for (default: the folder's name)" },
    ...TERMS_FLAGS,
  },
  async run({ path, rid, role = DEFAULT_ROLE, purpose = "", ttl }, context) {
    const terms = { rid: rid && checkName("--rid", rid), role: checkName("--role", role), purpose };
    const ttlMs = durationFlag("ttl", ttl);
    const project = await context.project();
    const dir = path ? resolve(expandHome(path)) : context.dir;
    const lease = await adoptFolder(project, dir, { ...personalOwnership(context.session), ...terms, ttlMs });
    return {
      data: { lease: viewOf(project, lease) },
      text: printable(`Adopted ${lease.path} as ${label(lease)}.`),
      warnings: warningsOf(lease),
    };
  },
});
