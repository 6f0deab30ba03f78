interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
}

/** A program's output. Any failure throws, with what the program said. */
export function run(argv: string[], options: RunOptions = {}): string {
  const { success, stdout, stderr } = Bun.spawnSync(argv, options);
  if (!success) throw new Error(`${argv.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout.toString().trim();
}
