import { viewOfGrant } from "../../../engine/grants/grant";
import { readGrants } from "../../../engine/grants/store";
import { statePath } from "../../../engine/platform/layout";
import { formatDuration } from "../../../engine/platform/units";
import { defineCommand } from "../../framework/command";
import { type Column, renderTable } from "../../framework/table";

const COLUMNS: Column<ReturnType<typeof viewOfGrant>>[] = [
  { title: "TOKEN", cell: ({ token }) => token },
  { title: "OPERATION", cell: ({ operation }) => operation },
  { title: "USES", cell: ({ uses, usesLeft }) => `${usesLeft}/${uses}`, alignRight: true },
  {
    title: "LEFT",
    cell: ({ status, expiresAt }) =>
      status === "active" ? formatDuration(Date.parse(expiresAt) - Date.now()) : status,
  },
  {
    title: "ONLY FOR",
    cell: ({ requestId, path, branch, sessionId }) =>
      [requestId, path, branch, sessionId].filter(Boolean).join(", ") || "-",
    minWidth: 10,
  },
  { title: "REASON", cell: ({ reason }) => reason, minWidth: 10 },
];

export default defineCommand({
  details: "A grant that is used up or has expired stays on the list for an hour after its time.",
  examples: ["treeward auth status"],
  args: {},
  async run(_args, context) {
    const repository = await context.repository();
    const grants = readGrants(repository).map(viewOfGrant);
    const text = grants.length > 0 ? renderTable(COLUMNS, grants) : "No grants.";
    return { data: { grants, file: statePath(repository, "grants") }, text };
  },
});
