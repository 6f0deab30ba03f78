// Codex skips a hook, without a word, until the person has trusted it. We only ever read that decision.

import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readText } from "../../engine/platform/files";
import type { Payload } from "../../engine/sessions/agent";
import type { Check } from "../../engine/wiring/check";
import type { HookEntry, Installed } from "../../engine/wiring/json-hooks/client";
import { objectAt } from "../payload";

export async function missingTrust({ scope, file, userFolder, hooks, folders }: Installed): Promise<Check[]> {
  const configFile = join(userFolder, "config.toml");
  const unmet = (detail: string, fix: string): Check[] => [{ name: "trust", status: "fail", detail, fix }];
  const config = readToml(configFile);
  if (!config) return unmet(`${configFile} is not valid TOML, so Codex will not start.`, `Correct ${configFile}`);

  const features = objectAt(config, "features");
  if ((features.hooks ?? features.codex_hooks) === false) {
    return unmet(`Hooks are switched off under [features] in ${configFile}.`, "codex features enable hooks");
  }
  const project = objectAt(objectAt(config, "projects"), folders?.home ?? "");
  if (scope === "local" && project.trust_level !== "trusted") {
    return unmet(
      "Codex ignores a repository's hooks until you trust the repository.",
      "Start codex here, trust the folder, then run /hooks and trust treeward's entries",
    );
  }

  const states = objectAt(objectAt(config, "hooks"), "state");
  const spellings = [file, join(realpathSync(dirname(file)), basename(file))];
  const runs = (hook: HookEntry) =>
    spellings.some((path) => {
      const state = objectAt(states, `${path}:${snakeCase(hook.event)}:${hook.group}:${hook.index}`);
      return state.trusted_hash === trustHash(hook) && state.enabled !== false;
    });
  const skipped = hooks.filter((hook) => !runs(hook)).map(({ event }) => event);
  if (skipped.length === 0) return [];
  return unmet(
    `Codex skips these hooks until you trust and enable them: ${skipped.join(", ")}.`,
    "Start codex, run /hooks and trust treeward's entries",
  );
}

/** Codex hashes this JSON with its keys in alphabetical order. */
export function trustHash({ event, matcher, fields }: Pick<HookEntry, "event" | "matcher" | "fields">): string {
  const { async = false, command, statusMessage, timeout } = fields;
  const handler = { async, command, statusMessage, timeout, type: "command" };
  const identity = JSON.stringify({ event_name: snakeCase(event), hooks: [handler], matcher });
  return `sha256:${new Bun.CryptoHasher("sha256").update(identity).digest("hex")}`;
}

function snakeCase(event: string): string {
  return event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
}

export function readToml(path: string): Payload | undefined {
  try {
    return Bun.TOML.parse(readText(path) ?? "") as Payload;
  } catch {
    return undefined;
  }
}
