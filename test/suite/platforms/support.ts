import { join } from "node:path";
import { PROJECT_DIR } from "../../support/sandbox";

/** The value of an expression over an engine module's exports, in a Bun that takes itself for another platform's. */
export function evaluateOn(platform, module, expression, env, launcher = []) {
  const script = `Object.defineProperty(process, "platform", { value: "${platform}" });
    Object.assign(globalThis, await import(${JSON.stringify(join(PROJECT_DIR, "src/engine", module))}));
    console.log(JSON.stringify(await (${expression})));`;
  const { stdout, stderr, success } = Bun.spawnSync([...launcher, process.execPath, "-e", script], { env });
  if (!success) throw new Error(stderr.toString());
  return JSON.parse(stdout.toString());
}
