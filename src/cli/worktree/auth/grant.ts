import { GRANT_OPERATIONS, viewOfGrant } from "../../../engine/grants/grant";
import { issueGrant } from "../../../engine/grants/store";
import { canonical } from "../../../engine/platform/files";
import { expandHome } from "../../../engine/platform/paths";
import { plural } from "../../../engine/platform/text";
import { defineCommand } from "../../framework/command";
import { countFlag, durationFlag, usage } from "../../framework/parse";

const DEFAULT_TTL_MS = 300_000;

export default defineCommand({
  details: "One use lets exactly one matching command through. With --session, only that session can use it.",
  examples: ['treeward auth grant --operation git-worktree --reason "Bisect in a scratch tree"'],
  args: {
    operation: {
      type: "enum",
      options: [...GRANT_OPERATIONS],
      description: "A raw git command (the default), or the agent's own worktree tool",
    },
    reason: { type: "string", valueHint: "TEXT", required: true, description: "Why, for the record" },
    "request-id": { type: "string", valueHint: "RID", description: "Not for an agent known to work on another rid" },
    path: { type: "string", valueHint: "PATH", completes: "path", description: "Only for this worktree" },
    branch: { type: "string", valueHint: "NAME", description: "Only for this branch" },
    ttl: { type: "string", valueHint: "5m", description: "How long it can be used" },
    uses: { type: "string", valueHint: "N", description: "How often it can be used (default: 1)" },
  },
  async run({ operation = "git-worktree", reason, path, branch, ...args }, context) {
    if (!reason.trim()) throw usage("--reason is empty");
    if (operation !== "git-worktree" && (path || branch)) throw usage("--path and --branch narrow only git-worktree");
    const [ttlMs = DEFAULT_TTL_MS, uses = 1] = [durationFlag("ttl", args.ttl), countFlag("uses", args.uses)];
    const grant = await issueGrant(await context.repository(), {
      operation,
      reason,
      requestId: args["request-id"] ?? null,
      branch: branch ?? null,
      ttlMs,
      uses,
      path: path ? canonical(expandHome(path)) : null,
      // Only the flag narrows: a session in the environment may just be the shell that the person typed in.
      sessionId: context.given.session?.[0] ?? null,
      issuedIn: context.session,
    });
    return {
      data: { grant: viewOfGrant(grant), token: grant.token },
      text: grant.token,
      notes: [`Granted ${plural(uses, "use")} of ${operation}, until ${grant.expiresAt}.`],
    };
  },
});
