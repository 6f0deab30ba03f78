import { join, resolve } from "node:path";

export const PROJECT_DIR = join(import.meta.dir, "..");

interface CompileOptions {
  /** Absolute, or relative to the project. */
  outfile: string;
  /** Default: this machine. For any other, Bun fetches that platform's runtime once and caches it. */
  target?: Bun.Build.CompileTarget;
}

export async function compile({ outfile, target }: CompileOptions): Promise<void> {
  await Bun.build({
    entrypoints: [join(PROJECT_DIR, "src/main.ts")],
    format: "esm",
    bytecode: true,
    // One chunk for each lazy import, so that the gate loads only its own code.
    splitting: true,
    minify: true,
    compile: {
      outfile: resolve(PROJECT_DIR, outfile),
      ...(target && { target }),
      // A hook runs in the user's repository, whose .env and bunfig.toml preloads are not ours to obey.
      autoloadDotenv: false,
      autoloadBunfig: false,
    },
  });
}
