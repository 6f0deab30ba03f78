import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Lab } from "./lab";
import { share } from "./report";

const SETTLING_MS = 8000;
/** Long enough for a fetch and a whole look, which the board makes even when nothing changes. */
const WATCHING_MS = 90_000;
const TICK_MS = 10;

export async function benchWatch(lab: Lab): Promise<void> {
  if (process.platform !== "linux") return;
  const repo = await lab.repository("watch", 1000);
  await lab.git(lab.root, "clone", "-q", "--bare", repo, "watch-origin.git");
  await lab.git(repo, "remote", "add", "origin", join(lab.root, "watch-origin.git"));
  await lab.git(repo, "fetch", "-q");
  for (const tree of await lab.spawnMany(repo, 30)) {
    lab.write(join(tree, "src", `${basename(tree)}.ts`), "export {};\n");
    await lab.git(tree, "add", "src");
    await lab.git(tree, "commit", "-qm", "work");
    const stdin = JSON.stringify({ hook_event_name: "SessionStart", session_id: basename(tree), cwd: tree });
    await lab.treeward(tree, ["session", "hook"], { stdin });
  }

  const chunks: Uint8Array[] = [];
  const terminal = {
    cols: 120,
    rows: 50,
    data: (_: unknown, bytes: Uint8Array) => void chunks.push(bytes.slice()),
  };
  const board = Bun.spawn([lab.binary, "list", "--watch"], { cwd: repo, env: lab.env, terminal });
  await Bun.sleep(SETTLING_MS);
  const before = cpuMsOf(board.pid);
  await Bun.sleep(WATCHING_MS);
  const used = cpuMsOf(board.pid) - before;
  board.terminal?.write("q");
  const screen = Buffer.concat(chunks).toString();
  if ((await board.exited) !== 0 || !screen.includes("lease-29")) throw new Error(`The board failed:\n${screen}`);
  share("Share of a core for an idle `list --watch`, 30 leases", used / WATCHING_MS, 0.02);
}

/** With that of the children that it has waited for. */
function cpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? [];
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}
