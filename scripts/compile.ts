import { join } from "node:path";

export const PROJECT_DIR = join(import.meta.dir, "..");

export async function compile({ outfile }: { outfile: string }): Promise<void> {
  await Bun.build({
    entrypoints: [join(PROJECT_DIR, "src/main.ts")],
    format: "esm",
    bytecode: true,
    // One chunk for each lazy import, so that the gate loads only its own code.
    splitting: true,
    minify: true,
    compile: {
      outfile: join(PROJECT_DIR, outfile),
      // A hook runs in the user's repository, whose .env and bunfig.toml preloads are not ours to obey.
      autoloadDotenv: false,
      autoloadBunfig: false,
    },
  });
}
