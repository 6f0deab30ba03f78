// Installing and uninstalling: a plan that touches nothing, then the step that carries it out.

import { rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { ensureRoot } from "../../config/root";
import { TreewardError } from "../../platform/errors";
import { entryAt, listFolder } from "../../platform/files";
import { upwardsFrom } from "../../platform/paths";
import { writeRecord } from "../../platform/records";
import { applyChange, checkWritable } from "../change";
import { stablePath } from "../command-line";
import { aboutNoAllowRules, type Plan, type PlanRequest } from "../installer";
import type { OwnFileClient } from "./client";
import { type Found, findOwnFile } from "./found";

export function plan(agent: OwnFileClient, request: PlanRequest): Plan {
  const found = findOwnFile(agent);
  return request.action === "install" ? planInstall(agent, found, request) : planUninstall(found);
}

function planInstall({ name, format }: OwnFileClient, found: Found, request: PlanRequest): Plan {
  const { file, content, install, record } = found;
  const { project, strict = Boolean((install ?? record)?.strict), allow = [] } = request;
  if (found.isForeign) {
    throw new TreewardError("HOOK_CONFLICT", `${file} is not treeward's: give it another name. Nothing was changed.`);
  }
  const change = { file, before: content, after: format.write({ binary: stablePath(), strict }) };
  return {
    changes: [{ ...change, scope: "user" }],
    warnings: allow.length > 0 ? [aboutNoAllowRules(name)] : [],
    tips: project && format.tip ? [format.tip(project)] : [],
    apply() {
      checkWritable(change);
      if (project) ensureRoot(project);
      const missing = upwardsFrom(dirname(file)).filter((folder) => !entryAt(folder));
      writeRecord(found.recordFile, { strict, madeFolders: record?.madeFolders ?? [...missing] });
      applyChange(change);
    },
  };
}

function planUninstall({ file, content, record, recordFile, isForeign }: Found): Plan {
  const change = { file, before: content, after: isForeign ? content : undefined };
  return {
    changes: [{ ...change, scope: "user" }],
    warnings: [],
    tips: [],
    apply() {
      checkWritable(change);
      applyChange(change);
      // A link to the file that has just gone would be a broken file to the client.
      if (!isForeign) rmSync(file, { force: true });
      rmSync(recordFile, { force: true });
      for (const folder of record?.madeFolders ?? []) {
        if (entryAt(folder)?.isDirectory() && listFolder(folder).length === 0) rmdirSync(folder);
      }
    },
  };
}
