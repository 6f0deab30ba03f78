// The files that git does not track, and the repositories among them.

import { basename, dirname, join, posix } from "node:path";
import { entryAt, everythingIn, listFolder, readText, walk } from "../platform/files";
import { foldersAbove } from "../platform/paths";

export interface Loose {
  /** Files, links and empty folders. */
  files: string[];
  /** Each nested repository, with all it holds. */
  repositories: Map<string, string[]>;
  /** Linked worktrees, of any repository. */
  worktrees: string[];
  caches: Set<string>;
}

/** Ignored folders that a tool makes again. Their names mean nothing else. */
// biome-ignore format: a plain list
const CACHES = new Set([
  "node_modules", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".pnpm-store",
  ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".gradle", ".dart_tool",
]);
const GRADLE = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"].map(
  (name) => `../${name}`,
);
const DOTNET = ["../*.csproj", "../*.fsproj", "../*.vbproj"];
/** These names can be anything, so one of these paths must exist too: the manifest beside it, or its tool's marker in it. */
const CACHES_BY_SIGN = new Map([
  ["dist", ["../package.json", "../deno.json", "../pyproject.toml", "../setup.py", "../setup.cfg", "CACHEDIR.TAG"]],
  ["target", ["../Cargo.toml", "../pom.xml", "../build.sbt", "../project.clj", "CACHEDIR.TAG", ".rustc_info.json"]],
  ["venv", ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"]],
  ["build", [...GRADLE, "../pubspec.yaml", "../CMakeLists.txt", "CMakeCache.txt"]],
  [".kotlin", GRADLE],
  ["_build", ["../mix.exs", "CMakeCache.txt"]],
  ["deps", ["../mix.exs"]],
  ["vendor", ["../composer.json"]],
  ["vendor/bundle", ["../../Gemfile"]],
  [".yarn/cache", ["../../yarn.lock"]],
  [".yarn/unplugged", ["../../yarn.lock"]],
  [".build", ["../Package.swift"]],
  ["bin", DOTNET],
  ["obj", DOTNET],
]);
/** CMake builds wherever it is told to. */
const MAY_BE_OF_CMAKE = /^(cmake-)?build[-_.]/;
/** Inside a cache: npm's scopes, pip's editable installs and Composer's vendors. */
const HOLDS_PACKAGES = /(^|\/)(@[^/]*|src|vendor\/[^/]+)$/;

/** `partly` says that git ignores only some paths in it, so a manifest beside it proves too little. */
type CacheTest = (path: string, partly?: boolean) => boolean;

/** Matches ignored paths at any depth. A folder with files that git does not ignore is source, whatever its name. */
export function cacheMatcher(tree: string, configured: string[], sourceFolders: Set<string>): CacheTest {
  const patterns = configured.map((cache) => cache.replace(/^\.\/|\/+$/g, "").replace(/[{},]/g, "\\$&"));
  const glob = patterns.length > 0 ? new Bun.Glob(`**/{${patterns.join(",")}}`) : undefined;
  const isBuiltIn: CacheTest = (path, partly) => {
    const name = posix.basename(path);
    const signs =
      CACHES_BY_SIGN.get(name) ??
      CACHES_BY_SIGN.get(path.split("/").slice(-2).join("/")) ??
      (MAY_BE_OF_CMAKE.test(name) ? ["CMakeCache.txt"] : []);
    const proves = (sign: string) => !(partly && sign.startsWith("../")) && isThere(join(tree, path, sign));
    return Boolean((CACHES.has(name) || signs.some(proves)) && entryAt(join(tree, path))?.isDirectory());
  };
  return (path, partly) => Boolean(isBuiltIn(path, partly) || glob?.match(path)) && !sourceFolders.has(path);
}

/** A name that starts with a star stands for any with that ending. */
function isThere(path: string): boolean {
  const name = basename(path);
  return name.startsWith("*")
    ? listFolder(dirname(path)).some((other) => other.endsWith(name.slice(1)))
    : entryAt(path) !== undefined;
}

/** Whether a folder of this name is a cache even if git does not ignore it. */
export function isCacheName(path: string): boolean {
  return CACHES.has(posix.basename(path));
}

export function findLoose(tree: string, starts: string[], isCache: CacheTest = () => false): Loose {
  const loose: Loose = { files: [], repositories: new Map(), worktrees: [], caches: new Set() };
  const isFolderAt = (path: string) => entryAt(join(tree, path))?.isDirectory();
  const noteRepository = (folder: string) => {
    // A link to a repository holds nothing of it.
    if (!entryAt(join(tree, folder, ".git")) || !isFolderAt(folder)) return false;
    const inside = everythingIn(tree, folder);
    loose.repositories.set(folder, inside);
    const linked = inside.filter((path) => path.endsWith("/.git") && isWorktreeLink(join(tree, path)));
    loose.worktrees.push(...linked.map((path) => path.slice(0, -"/.git".length)));
    return true;
  };
  // A cache is too large to search whole for every listing, so this looks where package managers and people put a clone.
  const searchCache = (folder: string) => {
    for (const name of listFolder(join(tree, folder))) {
      const path = `${folder}/${name}`;
      if (!noteRepository(path) && HOLDS_PACKAGES.test(path) && isFolderAt(path)) searchCache(path);
    }
  };
  for (const start of starts) {
    const cache = foldersAbove(start).find((folder) => isCache(folder, true));
    if (cache) {
      loose.caches.add(cache);
      noteRepository(start);
      continue;
    }
    walk(tree, start, (path, isFolder) => {
      if (isFolder && noteRepository(path)) return false;
      if (isCache(path)) {
        loose.caches.add(path);
        if (isFolder) searchCache(path);
        return false;
      }
      if (!isFolder || listFolder(join(tree, path)).length === 0) loose.files.push(path);
      return true;
    });
  }
  return loose;
}

export function isWorktreeLink(dotGit: string): boolean {
  return Boolean(entryAt(dotGit)?.isFile()) && /[/\\]worktrees[/\\][^/\\]+\s*$/.test(readText(dotGit) ?? "");
}
