// Whether the step from one commit to another changes anything that `prepare` has read.

import type { Project } from "../../config/project";
import { prepareCommands } from "../../config/trust";
import { bestEffort } from "../../platform/failures";
import { headIn } from "../../platform/git/refs";
import { git } from "../../platform/git/run";
import { SUBMODULE_MODE } from "../../platform/git/status";
import { recordFolder } from "../../platform/records";
import type { Lease } from "../../state/lease";
import type { Reads } from "../../state/spares";
import { readsSchema } from "../../state/spares";
import { ReadWatch } from "./reads";

/** The usual package managers' files, at any depth. They always count, since a test for a missing file leaves no trace. */
// biome-ignore format: a plain list
const INPUTS = [
  "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.*",
  "yarn.lock", ".yarnrc*", ".yarn", "bun.lock*", "bunfig.toml", "deno.json*", "deno.lock", ".npmrc", "patches",
  "binding.gyp", "poetry.toml", ".bundle",
  ".cargo", "build.rs", "src/{main,lib}.rs", "{tests,examples,benches,bin}/{*,*/main}.rs",
  "pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "uv.toml", "poetry.lock", "pdm.lock", "pylock*.toml", "Pipfile*",
  "*requirements*.{txt,in}", "requirements", "constraints*.txt", "environment.y*ml", "pixi.{toml,lock}",
  "Cargo.{toml,lock}", "rust-toolchain*", "go.{mod,sum,work}", "Gemfile*", "*.gemspec", "composer.{json,lock}",
  "mix.{exs,lock}", "pom.xml", "*.gradle*", "gradle.*", "libs.versions.toml", "*.{cs,fs}proj", "packages.lock.json",
  "Package.{swift,resolved}", "Podfile*", "pubspec.{yaml,lock}", "flake.lock",
  ".nvmrc", ".{node,python,ruby}-version", ".tool-versions", "{.,}mise.toml",
];

const FOLDER_MODE = "040000";
/** A change to one of these changes files that git would not write again. */
const SHAPING_FILES = /(^|\/)\.gitattributes$|^\.gitmodules$|^\.lfsconfig$/;

/** What `prepare` read in each live lease. Where there is no record, nobody knows. */
export const prepareReads = recordFolder("prepareReads", readsSchema);

/** What differs between two trees. */
export interface Differences {
  paths: string[];
  /** The folders that gain or lose a name. */
  folders: string[];
}

export async function differencesBetween(cwd: string, from: string, to: string) {
  const diff = ["diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none", from, to];
  const changes = Array.from(
    (await git(cwd, diff)).matchAll(/:(\d+) (\d+) \w+ \w+ (\w)\0([^\0]+)\0/g),
    ([, oldMode, newMode, status, path = ""]) => ({ modes: [oldMode, newMode], status, path }),
  );
  const files = changes.filter(({ modes }) => !modes.includes(FOLDER_MODE));
  return {
    paths: files.map(({ path }) => path),
    added: files.flatMap(({ status, path }) => (status === "A" ? path : [])),
    folders: changes.flatMap(({ status, path }) => (status === "M" ? [] : parentOf(path))),
    /** It concerns submodules, or how git writes other files. */
    changesCheckout: changes.some(({ modes, path }) => modes.includes(SUBMODULE_MODE) || SHAPING_FILES.test(path)),
  };
}

export function touchesInputs(project: Project, reads: Reads, { paths, folders }: Differences): boolean {
  const [opened, listed] = [new Set(reads.files), new Set(reads.folders)];
  return (
    paths.some((path) => opened.has(path)) ||
    folders.some((folder) => listed.has(folder)) ||
    inputsAmong(project, paths).length > 0
  );
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function inputsAmong(project: Project, paths: string[]): string[] {
  if (paths.length === 0 || prepareCommands(project).length === 0) return [];
  const own = project.config.prepareInputs.map((input) => input.replace(/^\.\/|\/+$/g, ""));
  const globs = [`{${INPUTS.join(",")}}`, ...own].map((input) => new Bun.Glob(`**/${input}{,/**}`));
  return paths.filter((path) => globs.some((glob) => glob.match(path)));
}

export interface LeaseWatch {
  variables: Record<string, string>;
  end(): Promise<undefined>;
}

/** Records what `prepare` reads in a lease. A second run reads less than the first, so it only adds to that record. */
export async function watchLease(
  project: Project,
  { leaseId, path, gitDir }: Lease,
  isFirstRun: boolean,
): Promise<LeaseWatch | undefined> {
  const [earlier] = isFirstRun ? [{ files: [], folders: [] }] : prepareReads(project).scan([leaseId]).records;
  // Asked first, since git opens HEAD for it.
  const commit = (gitDir && (await headIn(gitDir)).tip) || "";
  const what = "watching what prepare reads";
  const watch =
    earlier &&
    gitDir &&
    (await bestEffort(project, what, () => ReadWatch.begin({ path, gitDir }, [], isFirstRun ? "needed" : "none")));
  if (!watch) return undefined;
  const end = async () => {
    const reads = await bestEffort(project, what, () => watch.end(commit));
    const union = (part: keyof Reads) => [...new Set([...earlier[part], ...(reads?.[part] ?? [])])];
    if (reads) prepareReads(project).put(leaseId, { files: union("files"), folders: union("folders") });
    else prepareReads(project).delete(leaseId);
    return undefined;
  };
  return { variables: watch.variables, end };
}
