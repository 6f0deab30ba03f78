// The programs that treeward is compared with, and that have to be built first.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { compileFile, PROJECT_DIR } from "../compile";
import type { Lab } from "./lab";

const RELEASES = { "0.1.0": "6268d29", "0.2.0": "662ce6e" };

export async function buildEmpty(lab: Lab): Promise<string> {
  const empty = join(lab.root, "bin", "empty");
  lab.write(`${empty}.ts`, "");
  await compileFile(`${empty}.ts`, empty);
  return empty;
}

export function buildRelease(lab: Lab, version: keyof typeof RELEASES): string | undefined {
  const cwd = join(lab.root, `release-${version}`);
  const steps = [
    ["git", "clone", "-q", "--no-checkout", PROJECT_DIR, "."],
    ["git", "checkout", "-q", RELEASES[version]],
    [process.execPath, "install", "--frozen-lockfile", "--ignore-scripts"],
    [process.execPath, "scripts/build.ts"],
  ];
  mkdirSync(cwd);
  if (steps.every((step) => Bun.spawnSync(step, { cwd }).success)) return join(cwd, "dist/treeward");
  console.error(`Left out: version ${version} could not be built from this clone's history.`);
  return undefined;
}
