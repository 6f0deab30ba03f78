// Claude Code's settings, as its hooks and doctor read them.

import { join, resolve } from "node:path";
import { MOST_SETTINGS_BYTES, peekRecord } from "../../engine/platform/peek";
import { argumentsOf } from "../../engine/platform/process";
import { isObject } from "../../engine/platform/text";
import { managedFiles } from "./wiring";

const FLAG = "--settings";

/** The settings of a client started in any of `projects`, the one that overrides the others first. */
export async function settingsFor(projects: (string | undefined)[]) {
  const { CLAUDE_CONFIG_DIR, HOME, USERPROFILE } = process.env;
  const own = [
    ...["settings.local.json", "settings.json"].flatMap((name) =>
      projects.flatMap((project) => (project ? join(project, ".claude", name) : [])),
    ),
    join(CLAUDE_CONFIG_DIR || join(HOME || USERPROFILE || "", ".claude"), "settings.json"),
  ];
  const read = (files: string[]) => Promise.all(files.map(async (file) => ({ file, settings: await readJson(file) })));
  return (await Promise.all([read(managedFiles()), givenByFlag(), read(own)])).flat();
}

/** Only its command line tells a hook what the client was given by this flag: a file, or the JSON itself. */
async function givenByFlag() {
  const { CLAUDE_PID, CLAUDE_PROJECT_DIR } = process.env;
  if (!CLAUDE_PID || !CLAUDE_PROJECT_DIR) return [];
  const args = await Promise.try(argumentsOf, Number(CLAUDE_PID)).catch(() => []);
  const at = args.findLastIndex((word) => word.split("=")[0] === FLAG);
  if (at < 0) return [];
  const words = [args[at]?.slice(FLAG.length + 1) ?? "", ...args.slice(at + 1)].filter(Boolean);
  const [first = ""] = words;
  if (!first.trimStart().startsWith("{")) {
    const file = resolve(CLAUDE_PROJECT_DIR, first);
    return [{ file, settings: await readJson(file) }];
  }
  // `ps` splits it at each space, so this reads one value and ignores what follows.
  const [settings] = Bun.JSONL.parseChunk(words.join(" ").replaceAll("\n", " ")).values;
  return isObject(settings) ? [{ file: FLAG, settings }] : [];
}

/** The client drops a file it cannot parse, and so do we. */
async function readJson(file: string): Promise<Record<string, unknown>> {
  return (await peekRecord(file, MOST_SETTINGS_BYTES)) ?? {};
}
