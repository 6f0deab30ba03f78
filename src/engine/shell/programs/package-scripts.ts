import { quoteForSh } from "../../platform/text";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";

/** `npm run name args`, `pnpm name args` and their like, when the line itself wrote package.json. */
export function runPackageScript(args: string[], shell: Shell): ProgramResult {
  const manifest = shell.readFile("package.json");
  if (manifest === undefined) return UNREADABLE;
  shell.spendOn([manifest]);
  const [name = "", ...rest] = args.filter((arg) => !/^(-|run(-script)?$)/.test(arg));
  const code = scriptIn(manifest, name);
  return typeof code === "string" ? shell.runScript([code, ...rest.map(quoteForSh)].join(" ")) : UNREADABLE;
}

function scriptIn(manifest: string, name: string): unknown {
  try {
    return JSON.parse(manifest).scripts[name];
  } catch {
    return undefined;
  }
}
