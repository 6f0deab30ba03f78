import { join } from "node:path";
import { buildEmpty } from "./baselines";
import type { Lab } from "./lab";
import { type Contender, race } from "./measure";
import { compare } from "./report";

const PEER = "cc-safety-net@2.4.5";
/** A call that may write takes a snapshot, and is measured in snapshots.ts. */
const READING = "grep -rn value1 src | head && git status --short";
const SILENCE = /^$/;

export async function benchGate(lab: Lab): Promise<void> {
  const repo = await lab.repository("gate", 10);
  await lab.spawnMany(repo, 199);
  const creation = { stdin: JSON.stringify({ session_id: "s1", cwd: repo, name: "agent-a1" }) };
  const tree = (await lab.treeward(repo, ["worktree", "hook", "create"], creation)).stdout.trim();
  const empty = await buildEmpty(lab);

  const call = (command: string, fields = {}) =>
    JSON.stringify({
      session_id: "s1",
      cwd: repo,
      hook_event_name: "PreToolUse",
      tool_use_id: "t1",
      tool_name: "Bash",
      tool_input: { command },
      ...fields,
    });
  const program = (name: string, argv: string[], prints: RegExp, stdin = call(READING)): Contender => ({
    name,
    run: () => lab.run(argv, { cwd: repo, stdin, prints }),
  });
  const gate = (name: string, stdin: string, prints = SILENCE) =>
    program(name, [lab.binary, "gate", "enforce"], prints, stdin);
  const reading = gate("Gate, reading command, 200 leases", call(READING));

  const [floor, passing, parsing, inside, denying, version, help] = await race(lab, 300, [
    program("empty executable", [empty], SILENCE),
    reading,
    gate("Gate, a command it must parse", call('for f in src/*.ts; do wc -l "$f"; done')),
    gate("Gate inside a lease", call(READING, { agent_id: "a1", cwd: tree })),
    gate("Gate denying", call("git worktree add ../x"), /treeward:REQUIRED/),
    program("`--version`", [lab.binary, "--version"], /treeward/),
    program("`--help`", [lab.binary, "--help"], /worktree/),
  ]);
  for (const cwd of [repo, tree]) await lab.treeward(cwd, ["worktree", "checkpoints"], { prints: /no checkpoints/ });
  compare(passing, floor, 1.5);
  compare(parsing, floor);
  for (const figures of [inside, denying]) compare(figures, floor, 2.5);
  for (const figures of [version, help]) compare(figures, floor, 4);

  // Clients give a hook's line to a shell. Claude Code's exec form would spare that.
  const inShell = program(
    "Gate, reading command, through `sh -c`",
    ["sh", "-c", `'${lab.binary}' gate enforce`],
    SILENCE,
  );
  compare(...(await race(lab, 300, [inShell, reading])));

  const rivals: Contender[] = [];
  if (Bun.which("jq")) rivals.push(program("one `jq -r`", ["jq", "-r", ".tool_input.command"], /grep/));
  const peer = await installPeer(lab);
  if (peer) rivals.push(program(PEER, [peer, "hook", "--coding-cli"], SILENCE));
  for (const rival of rivals) compare(...(await race(lab, 100, [reading, rival])));

  const heredoc = (megabytes: number) => {
    const body = "Run git worktree add ../x for a new tree.\n".repeat(megabytes * 24_000);
    return gate(`Gate, ${megabytes} MB heredoc and a snapshot`, call(`cat > notes.md <<'EOF'\n${body}EOF`));
  };
  compare(...(await race(lab, 10, [heredoc(10), heredoc(1)])), 10);
}

async function installPeer({ root }: Lab): Promise<string | undefined> {
  const folder = join(root, "peer");
  const install = ["npm", "install", "--ignore-scripts", "--prefix", folder, PEER];
  if (Bun.which("npm") && Bun.spawnSync(install).success) return join(folder, "node_modules/.bin/cc-safety-net");
  console.error(`Left out: npm could not install ${PEER}.`);
  return undefined;
}
