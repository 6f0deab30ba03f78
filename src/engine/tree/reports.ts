// Sub-agents' reports live in the main checkout, with a copy in the state folder that `git clean` cannot reach.

import { readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { entryAt, everythingIn, isDirectFolder, linksOnTheWay, writeAtomically } from "../platform/files";
import { excludeFromGit } from "../platform/git/exclude";
import type { Repository } from "../platform/git/repository";
import { checkName, fileNameFor } from "../platform/ids";
import { REPORTS_FOLDER, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { isWithin } from "../platform/paths";

interface ReportKey {
  sessionId: string;
  role: string;
  rid: string;
}

export function reportPath(repository: Repository, key: ReportKey): string {
  return placesFor(repository, nameOf(key))[0];
}

export function hideReports(repository: Repository): void {
  excludeFromGit(repository, REPORTS_FOLDER);
}

/** Returns where people will find it. An earlier report of other content is kept beside it. */
export async function storeReport(repository: Repository, key: ReportKey, content: Uint8Array): Promise<string> {
  const name = nameOf(key);
  hideReports(repository);
  await withLock(repository, "reports", () => {
    for (const file of placesFor(repository, name).toReversed()) {
      if (entryAt(file)?.isFile() && !holds(file, content)) addWithoutOverwriting(file, readFileSync(file), 1);
      writeAtomically(file, content);
    }
  });
  return reportPath(repository, key);
}

/** Copies what an agent wrote under its tree's reports folder to the main checkout. Returns the new files. */
export async function carryReports(repository: Repository, tree: string): Promise<string[]> {
  const source = join(tree, REPORTS_FOLDER);
  if (!isDirectFolder(tree, source)) return [];
  const names = everythingIn(source).filter((name) => entryAt(join(source, name))?.isFile());
  if (names.length === 0) return [];
  return withLock(repository, "reports", () =>
    names.flatMap((name) => {
      const content = readFileSync(join(source, name));
      const [visible, ...copies] = placesFor(repository, name);
      for (const copy of copies) addWithoutOverwriting(copy, content);
      return addWithoutOverwriting(visible, content) ?? [];
    }),
  );
}

/**
 * The one that people read comes first. There is only the copy in a bare layout, and where the checkout has
 * a link on the way: it may be the repository's, and lead anywhere.
 */
function placesFor(repository: Repository, name: string): [string, ...string[]] {
  const { mainCheckout } = repository;
  const copy = statePath(repository, "reports", name);
  if (!mainCheckout) return [copy];
  const visible = join(mainCheckout, REPORTS_FOLDER, name);
  return linksOnTheWay(mainCheckout, visible).length === 0 ? [visible, copy] : [copy];
}

/** Says why the report at `path` is not in the main checkout, if it could have been. */
export function reportWarnings(repository: Repository, path: string): string[] {
  if (!repository.mainCheckout || !isWithin(statePath(repository, "reports"), path)) return [];
  return [`The report goes to the git folder, because its path in ${REPORTS_FOLDER} passes through a link.`];
}

function nameOf({ sessionId, role, rid }: ReportKey): string {
  const segment = (label: string, id: string) => fileNameFor(checkName(label, id));
  return join(
    segment("The session id", sessionId),
    segment("The role", role),
    "requests",
    `${segment("The rid", rid)}.md`,
  );
}

/** Writes to the first of `a.md`, `a.1.md`, … that is free. Returns nothing if one of them has this content already. */
function addWithoutOverwriting(file: string, content: Uint8Array, from = 0): string | undefined {
  for (let count = from; ; count++) {
    const candidate = count === 0 ? file : numbered(file, count);
    if (holds(candidate, content)) return undefined;
    if (entryAt(candidate)) continue;
    writeAtomically(candidate, content);
    return candidate;
  }
}

function numbered(file: string, count: number): string {
  const { dir, name, ext } = parse(file);
  return join(dir, `${name}.${count}${ext}`);
}

function holds(file: string, content: Uint8Array): boolean {
  const entry = entryAt(file);
  return Boolean(entry?.isFile() && entry.size === content.length && readFileSync(file).equals(content));
}
