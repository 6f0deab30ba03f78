// bun test/suite/compatibility/capture.ts: writes the fixture of the built version. Never redo a released one.

import * as fs from "node:fs";
import { join } from "node:path";
import { version } from "../../../package.json";
import { eventually, sandbox } from "../../support/sandbox";
import { callHook, LOCAL, RAW_ADD } from "../wiring/support";
import { FIXTURES, remoteOf, store } from "./fixture";

const CONFIG = `[worktree]
branch_prefix = "agent/"
ttl = "2h"
max_active = 8
ports = ["PORT"]
caches = [".cache"]
setup = ["echo ready > generated.txt"]
teardown = ["true"]

[worktree.resources.db]
create = 'touch "$TREEWARD_MAIN/../db-$TREEWARD_RID"'
destroy = 'test ! -e "$TREEWARD_MAIN/../busy" && rm -f "$TREEWARD_MAIN/../db-$TREEWARD_RID"'

[gate]
denied_skills = ["house:worktrees"]
native = "lease"
`;

const box = sandbox({ config: CONFIG, files: { "README.md": "hello\n", ".gitignore": "*.local\ngenerated.txt\n" } });
const inSession = (...args) => box.data([...args, "--session", "s1"]);
const spawn = (rid) => inSession("worktree", "spawn", "--rid", rid, "--role", "dev").lease.path;
const userConfig = join(box.home, ".config/treeward/config.toml");
box.write(userConfig, '[roles.reviewer]\nttl = "3h"\n');
inSession("trust", "--yes");

inSession("sub-agent", "dispatch", "--rid", "live", "--role", "dev", "--prompt", "Fix the form");
inSession("sub-agent", "heartbeat", "--rid", "live", "--note", "halfway");
inSession("sub-agent", "dispatch", "--rid", "read", "--role", "qa", "--prompt", "Read", "--isolation", "none");
box.data(["sub-agent", "artifact", "--rid", "read", "--role", "qa", "--session", "s1"], { stdin: "All good.\n" });
inSession("sub-agent", "finalize", "--rid", "read", "--outcome", "done");

box.sh(
  `git commit -qm committed --allow-empty; echo staged > README.md; git add README.md
  echo edited > README.md; echo untracked > draft.txt; echo ignored > notes.local`,
  spawn("rescued"),
);
inSession("worktree", "release", "rescued", "--force");

box.sh("echo feature > feature.txt; git add feature.txt; git commit -qm feature", spawn("kept"));
inSession("worktree", "release", "kept");

box.sh("git branch next; echo done > done.txt; git add done.txt; git commit -qm done", spawn("landed"));
inSession("land", "landed", "--into", "next", "--strategy", "squash");

box.sh("echo thought > README.md; echo idea > idea.txt; echo private > idea.local");
inSession("checkpoint", "--note", "before lunch");
box.sh("git checkout -q README.md; rm idea.txt idea.local");

spawn("owing");
box.write("../busy", "");
box.run(["worktree", "release", "owing"]);

box.git("init", "--bare", remoteOf(box));
box.git("remote", "add", "origin", remoteOf(box));
box.git("push", "--set-upstream", "origin", "main");
box.sh("echo shared > shared.txt; git add shared.txt; git commit -qm shared", spawn("pushed"));
inSession("push", "pushed", "--branch", "for-review");

// Only now, or the first dispatch would have left its tree to the create hook.
inSession("hooks", "install", "--allow");
callHook(box, LOCAL, "PreToolUse", { tool_name: "Bash", tool_input: { command: RAW_ADD } });
inSession("worktree", "auth", "grant", "--reason", "bisect", "--ttl", "2h");

// The fixture keeps no tree's files, so these steps leave the tree as they found it.
const live = join(box.trees, "live-dev");
for (const command of ["echo plan > plan.txt", "rm plan.txt", "echo mistake > README.md"]) {
  callHook(box, LOCAL, "PreToolUse", { cwd: live, tool_name: "Bash", tool_input: { command } });
  box.sh(command, live);
}
box.data(["undo", box.data(["log", "live"]).entries[0].id]);

// Last, so that no spawn above claims a spare.
box.write(userConfig, `${box.read(userConfig)}\n[worktree]\nspares = 1\n`);
box.data(["warm"]);

await eventually(() => fs.rmdirSync(join(box.state, "trash")));
store(box, join(FIXTURES, `state-${version}`));
fs.rmSync(box.root, { recursive: true });
