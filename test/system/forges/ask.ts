// Calls the forge of a sandbox's repository from a process of its own, which has only the sandbox's environment.

import { forgeOf } from "../../../src/engine/forges/find";
import { spell } from "../../../src/engine/platform/next-action";

/** Each method returns what the real one does, or `{ code, message, next }`, or `{ noForge: true }`. */
export function forgeIn(box, { base = "origin", head = base, env = {}, ...config } = {}) {
  const call =
    (method) =>
    (...args) => {
      const stdin = { remotes: { base, head }, config: { fetchTimeoutMs: 60_000, ...config }, method, args };
      const result = box.exec([process.execPath, import.meta.path], { stdin, env });
      if (result.exitCode !== 0) throw new Error(result.stderr);
      return result.json;
    };
  return {
    look: ({ numbers = [], branches = [] }) => call("look")({ numbers, branches }),
    open: (branch, rest = {}) => call("open")({ branch, base: "main", title: "A", body: "", isDraft: false, ...rest }),
    changeBase: call("changeBase"),
    headRef: call("headRef"),
    showChecks: call("showChecks"),
  };
}

if (import.meta.main) {
  const { remotes, config, method, args } = await Bun.stdin.json();
  const answer = await forgeOf({ mainDir: process.cwd(), config }, remotes)
    .then((forge) => (forge ? forge[method](...args) : { noForge: true }))
    .catch((error) => {
      if (!error.nextActions) throw error;
      return { code: error.code, message: error.message, next: spell(error.nextActions) };
    });
  console.log(JSON.stringify(answer ?? null));
}
