// Every call that may write waits for one `git status`. Where that is slow, git has settings that help.

import type { Project } from "../../config/project";
import { askGit } from "../../platform/git/run";
import { readStatus } from "../../platform/git/status";
import { program, spell } from "../../platform/next-action";
import { mapLimited } from "../../platform/parallel";
import type { Check } from "../../wiring/check";
import { warn } from "../../wiring/check";

const SLOW_MS = 300;

export async function checkSpeed(project: Project): Promise<Check[]> {
  const { mainCheckout, config } = project;
  if (!mainCheckout || !config.checkpoints.enabled) return [];
  const started = performance.now();
  await readStatus(mainCheckout, undefined, { mayOverlook: true, mayHurry: true });
  const took = Math.round(performance.now() - started);
  if (took < SLOW_MS) return [];

  // The oldest git that we support has no file watcher on Linux.
  const watcher = process.platform === "linux" ? [] : ["core.fsmonitor"];
  const unset = await mapLimited([...watcher, "feature.manyFiles", "core.preloadIndex"], async (key) => {
    const value = await askGit(mainCheckout, ["config", "--get", key]);
    return value === "false" || (value === undefined && key !== "core.preloadIndex") ? key : [];
  });
  const ways = [
    ...unset.flat().map((key) => spell(program("git", "config", key, "true"))),
    "a sparse checkout, or ignoring large untracked folders",
  ];
  const detail = `git status takes ${took} ms here, and each call of an agent that may write waits for it.`;
  return [warn("speed", detail, `These help: ${ways.join("; ")}`)];
}
