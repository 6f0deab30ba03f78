import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Lab } from "./lab";
import { type Contender, race } from "./measure";
import { compare } from "./report";

const EDITED = 20;

export async function benchCheckpoints(lab: Lab): Promise<void> {
  const repo = await lab.repository("checkpoints", 20_000);
  lab.fill(join(repo, "node_modules"), 1);
  // Git hashes the files that are as new as its index, which would flatter us.
  await Bun.sleep(2000);
  await lab.git(repo, "status");

  const edit = () => {
    for (let index = 0; index < EDITED; index++) appendFileSync(join(repo, `src/module0/file${index}.ts`), "// more\n");
  };
  // The look for old checkpoints runs in the background, and must not slow the next contender.
  const finish = () => Bun.sleep(150);
  const gate = (name: string, command: string): Contender => {
    const call = { session_id: "s1", cwd: repo, tool_name: "Bash", tool_input: { command } };
    return { name, run: () => lab.treeward(repo, ["gate", "enforce"], { stdin: JSON.stringify(call), prints: /^$/ }) };
  };
  const rounds = 41;
  const [status, taking, unchanged, cache] = await race(lab, rounds, [
    { name: "`git status`", run: () => lab.git(repo, "status") },
    { ...gate(`Gate taking a checkpoint, 20,000 files, ${EDITED} edited`, "git reset --hard"), prepare: edit, finish },
    gate("Gate, the same with nothing changed", "git reset --hard"),
    gate("Gate, `rm` of a cache", "rm -rf node_modules"),
  ]);
  await lab.treeward(repo, ["worktree", "checkpoints"], {
    prints: new RegExp(`^${rounds + 1} .* ${EDITED} edited files`, "m"),
  });
  compare(taking, status, 3);
  for (const figures of [unchanged, cache]) compare(figures, status);
}
