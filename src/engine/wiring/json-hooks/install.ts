// Installing and uninstalling: a plan that touches nothing, then the step that carries it out.

import { existsSync, rmdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ensureRoot, foldersOf } from "../../config/root";
import { explain, TreewardError } from "../../platform/errors";
import { canonical, entryAt, linksOnTheWay, listFolder, readLines, readText } from "../../platform/files";
import { excludeFile, excludeFromGit, excludePattern } from "../../platform/git/exclude";
import type { Repository } from "../../platform/git/repository";
import { registrations } from "../../platform/git/repository";
import { isTracked as isTrackedPath } from "../../platform/git/tracked";
import { applyChange, checkWritable, type FileChange } from "../change";
import type { Plan, PlanRequest } from "../installer";
import { aboutNoAllowRules, installCommand } from "../installer";
import type { JsonClient } from "./client";
import { isStrict, ourEntries, peekSettings } from "./entries";
import { allowRulesIn, isListed, reconcile } from "./reconcile";
import { checkShape, readSettings, type SettingsFile } from "./settings-file";
import {
  chooseTargets,
  deleteInstallRecord,
  type InstallRecord,
  isTracked,
  needsRoot,
  newInstallRecord,
  readInstallRecord,
  saveInstallRecord,
  type Target,
  targetsOf,
  trackedLinkOf,
  wantedIn,
} from "./targets";

const EMPTY_SETTINGS = "{}\n";

interface SettingsPlan extends FileChange {
  target: Target;
  record: InstallRecord;
  isCopy?: boolean;
}

export async function plan(agent: JsonClient, request: PlanRequest): Promise<Plan> {
  const { action, project, scope, strict, allow = [] } = request;
  const { name, wiring } = agent;
  if (action === "uninstall") {
    const targets = targetsOf(agent, project).filter((target) =>
      (scope ? [scope] : wiring.defaultScopes).includes(target.scope),
    );
    return planUninstalls(targets);
  }
  const targets = await chooseTargets(agent, project, scope);
  for (const target of targets) {
    const link = await trackedLinkOf(target);
    if (!link) continue;
    const others = targetsOf(agent, project).filter((other) => other.scope !== target.scope);
    const advice = others.map(({ flags }) => installCommand({ flags, strict }));
    throw new TreewardError("UNSAFE_PATH", `${describeLink(link)} Nothing was changed.`, advice);
  }
  const install = planOf(
    targets.map((target) => planInstall(target, strict, allow)),
    applyInstall,
  );
  if (strict && !wiring.strictFields) install.warnings.push(`${name} has no setting for --strict.`);
  if (allow.length > 0 && !wiring.allowRules) install.warnings.push(aboutNoAllowRules(name));
  for (const target of targets) {
    const caution = "is tracked by git, and treeward's entries name paths on this machine: do not commit them.";
    if (await isTracked(target)) install.warnings.push(`${target.file} ${caution}`);
  }
  return { ...install, tips: project && wiring.tip ? [wiring.tip(foldersOf(project))] : [] };
}

/** A worktree may have a copy of the local settings, which `.worktreeinclude` or the client put there. */
async function planUninstalls(targets: Target[]): Promise<Plan> {
  const plans: SettingsPlan[] = [];
  const warnings: string[] = [];
  const hasOurs = (file: string) => ourEntries(peekSettings(file)).length > 0;
  for (const target of targets) {
    const link = await trackedLinkOf(target);
    if (!link) plans.push(planUninstall(target));
    else if (hasOurs(target.file))
      warnings.push(`${describeLink(link)} Our entries stay in ${canonical(target.file)}.`);
    for (const copy of copiesOf(target).filter(({ file }) => hasOurs(file))) {
      try {
        // Editing a tracked one would leave a change in someone's tree.
        if (await isTrackedPath(copy.file)) warnings.push(`Our entries stay in ${copy.file}, which git tracks.`);
        else plans.push({ ...planUninstall(copy), isCopy: true });
      } catch (error) {
        warnings.push(`Our entries stay in a worktree: ${explain(error).message}`);
      }
    }
  }
  return { ...planOf(plans, applyUninstall), warnings };
}

function copiesOf(target: Target): Target[] {
  const { scope, project } = target;
  if (scope !== "local" || !project) return [];
  return registrations(project).flatMap(({ path }) => {
    const file = join(path, relative(project.home, target.file));
    return linksOnTheWay(path, file).length === 0 ? { ...target, file } : [];
  });
}

function describeLink(link: string): string {
  return `${link} is a link that the repository tracks, and treeward writes through no such link.`;
}

function planOf(plans: SettingsPlan[], apply: (plan: SettingsPlan) => void): Plan {
  const changes = plans.map(({ file, before, after, target }) => ({ file, before, after, scope: target.scope }));
  return { changes, warnings: [], tips: [], apply: () => plans.forEach(apply) };
}

function planInstall(target: Target, strict: boolean | undefined, allow: readonly string[]): SettingsPlan {
  const file = readSettings(target.file, target.agent.wiring);
  checkShape(file, target.agent.wiring);
  const start = file.text.trim() === "" ? EMPTY_SETTINGS : file.text;
  const opening = openingRecord(target, file);
  const { hooks, listings } = wantedIn(target, strict ?? isStrict(target.agent.wiring, ourEntries(file.settings)));
  listings.push(...allowRulesIn(target, file.settings, opening, allow));
  const { text, record } = reconcile(start, { hooks, listings }, opening);
  return { target, record, file: target.file, before: file.content, after: file.bom + text };
}

function planUninstall(target: Target): SettingsPlan {
  const file = readSettings(target.file, target.agent.wiring);
  const { text, record } = reconcile(
    file.text,
    { hooks: [], listings: [] },
    readInstallRecord(target) ?? newInstallRecord(),
  );
  const plan = { target, record, file: target.file, before: file.content };
  if (text === file.text) return { ...plan, after: file.content };
  const wasAllOurs = record.blank !== undefined && text.trim() === EMPTY_SETTINGS.trim();
  return { ...plan, after: wasAllOurs ? (record.blank ?? undefined) : file.bom + text };
}

function applyInstall(plan: SettingsPlan): void {
  const { scope, project } = plan.target;
  checkWritable(plan);
  if (project && needsRoot(plan.target)) ensureRoot(project);
  if (project && scope === "local") excludeFromGit(project, relative(project.home, plan.file));
  saveInstallRecord(plan.target, plan.record);
  applyChange(plan);
}

function applyUninstall(plan: SettingsPlan): void {
  const { target, record } = plan;
  const folder = dirname(plan.file);
  checkWritable(plan);
  applyChange(plan);
  if (plan.isCopy) return;
  if (record.madeFolder && entryAt(folder)?.isDirectory() && listFolder(folder).length === 0) rmdirSync(folder);
  // A file that we made, and in which the person has since put private settings, stays hidden.
  const staysPrivate = record.blank === null && plan.after !== undefined;
  if (target.project && record.hidFromGit && !staysPrivate) showToGit(target.project, plan.file);
  deleteInstallRecord(target);
}

/** An earlier record holds only while the file still shows something of that install. */
function openingRecord(target: Target, { content, text, settings }: SettingsFile): InstallRecord {
  const { scope, project, file } = target;
  const earlier = readInstallRecord(target);
  const stands = ourEntries(settings).length > 0 || earlier?.listings.some((listing) => isListed(settings, listing));
  if (earlier && stands) return earlier;
  const isVisible =
    project && scope === "local" && !readLines(excludeFile(project)).includes(patternFor(project, file));
  return {
    ...newInstallRecord(),
    blank: text.trim() === "" ? (content ?? null) : undefined,
    madeFolder: !existsSync(dirname(file)),
    hidFromGit: Boolean(isVisible || earlier?.hidFromGit),
  };
}

function showToGit(repository: Repository, path: string): void {
  const file = excludeFile(repository);
  const before = readText(file);
  applyChange({ file, before, after: before?.replace(`${patternFor(repository, path)}\n`, "") });
}

function patternFor({ home }: Repository, path: string): string {
  return excludePattern(relative(home, path));
}
