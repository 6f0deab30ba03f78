// Which of our hooks the client on this machine can be given. Its release is read from its files, without starting it.

import { basename, dirname, join } from "node:path";
import { canonical } from "../../platform/files";
import type { HookPoint, JsonHookSettings } from "./client";
import { peekSettings, valueAt } from "./entries";

const RELEASE = /^\d+\.\d+\.\d+$/;

/** A client whose release cannot be told is taken to be a recent one. */
export function hooksForRelease(wiring: JsonHookSettings): HookPoint[] {
  const release = releaseOnPath(wiring);
  return wiring.hooks.filter(({ since }) => !since || !release || Bun.semver.order(release, since) >= 0);
}

function releaseOnPath({ program, npmPackage }: JsonHookSettings): string | undefined {
  const onPath = Bun.which(program);
  if (!onPath || !npmPackage) return undefined;
  const file = canonical(onPath);
  const folder = dirname(file);
  const manifest = [folder, dirname(folder)]
    .map((packageFolder) => peekSettings(join(packageFolder, "package.json")))
    .find((found) => valueAt(found, ["name"]) === npmPackage);
  // A client's own installer may name the file after the release, and Homebrew names the folder so.
  const names = [String(valueAt(manifest, ["version"])), basename(file), basename(folder)];
  return names.find((name) => RELEASE.test(name));
}
