import { viewOfGrant } from "../../../engine/grants/grant";
import { revokeGrants, setAsideIfCorrupt } from "../../../engine/grants/store";
import { TreewardError } from "../../../engine/platform/errors";
import { treeward } from "../../../engine/platform/next-action";
import { plural } from "../../../engine/platform/text";
import { defineCommand } from "../../framework/command";
import { usage } from "../../framework/parse";

export default defineCommand({
  details: "--all also recovers from a corrupt file of grants, which it moves aside.",
  examples: ["treeward auth revoke 3f9a1c07b2e4", "treeward auth revoke --all"],
  args: {
    grant: { type: "positional", required: false, description: "The grant's token" },
    token: { type: "string", valueHint: "TOKEN", description: "The same, as a flag" },
    all: { type: "boolean", description: "Every grant" },
  },
  async run({ grant, token, all }, context) {
    if ([grant, token, all].filter(Boolean).length !== 1) throw usage("Give one token, or --all");
    const repository = await context.repository();
    const corrupt = all ? await setAsideIfCorrupt(repository) : undefined;
    const revoked = await revokeGrants(repository, (other) => all || other.token === (grant ?? token));
    if (!all && revoked.length === 0) {
      const message = `No grant has the token "${grant ?? token}". Nothing was changed.`;
      throw new TreewardError("GRANT_NOT_FOUND", message, [treeward("auth status")]);
    }
    return {
      data: { revoked: revoked.map(viewOfGrant) },
      text: `Revoked ${plural(revoked.length, "grant")}.`,
      warnings: corrupt ? [`The file of grants was corrupt. It is now ${corrupt}.`] : [],
    };
  },
});
