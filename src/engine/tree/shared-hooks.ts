// All checkouts share git's hooks. An installer such as pre-commit or lefthook writes the path of the tree that it runs in
// into them, and once that tree has gone, everybody's commits would fail.

import { readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { bestEffort } from "../platform/failures";
import { decodeLossless, encodeLossless } from "../platform/file-names";
import { entryAt, listFolder, readText, rename, writeAtomically } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { allCheckouts } from "../platform/git/repository";
import { askGit, git } from "../platform/git/run";

/** Where a hook goes that can no longer run. */
const SET_ASIDE = ".without-its-tree";
const MOST_HOOK_BYTES = 1024 * 1024;

/** A script, a link, or the setting that names another folder of hooks. */
interface Hook {
  /** What holds its paths. */
  text: string;
  write(text: string): unknown;
  remove(): unknown;
}

/** Runs a command of `tree`. A hook that the command has pointed at that tree is then put back as it was. */
export async function keepingSharedHooks<Result>(
  repository: Repository,
  tree: string,
  task: () => Promise<Result>,
): Promise<Result> {
  const before = await sharedHooks(repository);
  try {
    return await task();
  } finally {
    await bestEffort(repository, "putting git's hooks back", async () => {
      for (const [name, hook] of await sharedHooks(repository)) {
        const earlier = before.get(name);
        if (earlier && pathsIn(hook, tree).length > 0 && pathsIn(earlier, tree).length === 0)
          await earlier.write(earlier.text);
      }
    });
  }
}

/** For a tree that has gone under these paths. Returns what a person should know. */
export async function freeSharedHooks(repository: Repository, trees: string[]): Promise<string[]> {
  const notes: string[] = [];
  for (const [name, hook] of await sharedHooks(repository)) {
    const tree = trees.find((path) => pathsIn(hook, path).length > 0);
    if (!tree) continue;
    const checkouts = allCheckouts(repository)
      .map(({ path }) => path)
      .filter((path) => !trees.includes(path));
    const home = checkouts.find((path) => pathsIn(hook, tree).every((below) => entryAt(join(path, below))));
    if (home) await hook.write(hook.text.replaceAll(`${tree}/`, () => `${home}/`));
    else {
      await hook.remove();
      notes.push(
        `Git's ${name} needed that tree, and no other checkout has what it runs, so it is switched off. Install it again in a checkout that stays.`,
      );
    }
  }
  return notes;
}

/** Those below `tree` that it names. The path of a tree that is no longer there still counts. */
function pathsIn({ text }: Hook, tree: string): string[] {
  return text
    .split(`${tree}/`)
    .slice(1)
    .map((rest) => /^[^\s"'`;:)]*/.exec(rest)?.[0] ?? "");
}

async function sharedHooks({ commonDir, mainDir }: Repository): Promise<Map<string, Hook>> {
  const hooks = new Map<string, Hook>();
  const folder = join(commonDir, "hooks");
  for (const name of listFolder(folder).filter((name) => !name.includes("."))) {
    const hook = hookAt(join(folder, name));
    if (hook) hooks.set(`${name} hook`, hook);
  }
  const setting = ["config", "--local", "core.hooksPath"];
  const text = /hookspath/i.test(readText(join(commonDir, "config")) ?? "")
    ? await askGit(mainDir, setting)
    : undefined;
  const write = (value: string) => git(mainDir, value ? [...setting, value] : setting.toSpliced(2, 0, "--unset"));
  return hooks.set("core.hooksPath", { text: text ?? "", write, remove: () => write("") });
}

function hookAt(file: string): Hook | undefined {
  const entry = entryAt(file);
  const remove = () => rename(file, file + SET_ASIDE);
  const relink = (target: string) => {
    rmSync(file, { force: true });
    symlinkSync(target, file);
  };
  if (entry?.isSymbolicLink()) return { text: resolve(dirname(file), readlinkSync(file)), write: relink, remove };
  if (!entry?.isFile() || entry.size > MOST_HOOK_BYTES) return undefined;
  return {
    text: decodeLossless(readFileSync(file)),
    write: (text) => writeAtomically(file, encodeLossless(text), entry.mode & 0o777),
    remove,
  };
}
