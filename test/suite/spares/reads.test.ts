// A spare fits for as long as nothing changes that its `prepare` depends on.

import { expect, test } from "bun:test";
import { delimiter, join } from "node:path";
import { eventually } from "../../support/sandbox";
import { canUnshare, commit } from "../leases/support";
import { settings, withSpares } from "./support";

const EDIT = "echo two >src/main.js";
const ADD = "echo new >src/new.js";
const ELSEWHERE = "echo more >>README.md";
const HUSKY = "git rev-parse; git rev-parse --show-toplevel; git config core.hooksPath .husky/_";
const GIT_DIR = '"$(sed "s/gitdir: //" .git)"';

/** `script` writes to the ignored file `made.log`. */
function preparedBy(script) {
  return withSpares({ prepare: [`exec >made.log; ${script}`] });
}

test.each([
  ["reads a file", "cat src/main.js", EDIT, false],
  ["reads a file", "cat src/main.js", ADD, true],
  ["reads a file", "cat src/main.js", "git mv src/main.js src/moved.js; echo new >src/main.js", false],
  ["lists a folder", "ls src", ADD, false],
  ["lists a folder", "ls src", "mkdir src/deep; touch src/deep/file", false],
  ["lists a folder", "ls src", EDIT, true],
  ["makes a hard link", "ln -f src/main.js made.log", EDIT, false],
  ["copies without a trace", "dd if=src/main.js iflag=noatime status=none", EDIT, false],
  ["copies without a trace", "dd if=src/main.js iflag=noatime status=none", ELSEWHERE, true],
  ["looks for a manifest", "test -e binding.gyp && echo native || true", "touch binding.gyp", false],
  ["looks for Cargo's targets", "test -d tests && echo some || true", "mkdir tests; touch tests/a.rs", false],
  ["asks git for the commit", "git rev-parse HEAD", ELSEWHERE, false],
  ["asks git for the subject", "git log -1 --format=%s", ELSEWHERE, false],
  ["reads the index", "git ls-files -s", ELSEWHERE, false],
  ["reads HEAD by itself", `cat ${GIT_DIR}/HEAD`, ELSEWHERE, false],
  ["installs hooks as Husky does", `{ ${HUSKY}; } >/dev/null`, ELSEWHERE, true],
  ["reads HEAD beside Husky", `{ ${HUSKY}; } >/dev/null; cut -c-7 ${GIT_DIR}/HEAD`, ELSEWHERE, false],
])("a prepare that %s (%s), after %s", (_, script, change, fits) => {
  const box = preparedBy(script);
  const [spare] = box.warm();
  box.sh(`${change}; git add -A; git commit -qm change`);
  const lease = box.spawn();
  const made = box.read(join(lease.path, "made.log"));
  box.sh(`rm made.log; exec >made.log; ${script}`, lease.path);
  expect([box.cameFrom(lease, spare), made]).toEqual([fits, box.read(join(lease.path, "made.log"))]);
});

test("a spare that knows its commit still fits that commit", () => {
  const box = preparedBy("git rev-parse HEAD");
  const [spare] = box.warm();
  expect(box.cameFrom(box.spawn(), spare)).toBe(true);
});

test("the watch makes no file look edited, to prepare or to a claim, however late it begins", () => {
  const box = preparedBy("git diff-files --name-only");
  // Git compares whole seconds.
  box.sh(`echo 'src/* filter=slow' >.git/info/attributes; git config filter.slow.smudge 'sleep 1; cat'`);
  const [spare] = box.warm();
  const lease = box.spawn();
  expect([box.cameFrom(lease, spare), box.read(join(lease.path, "made.log"))]).toEqual([true, ""]);
});

test.each([
  ["is read and changes", "cat .env", "echo old >.env", false, "new\n"],
  ["is read and stays", "cat .env", "echo new >.env", true, "new\n"],
  ["is not read and changes", "true", "echo old >.env", true, ""],
  ["was missing", "test ! -e .env || cat .env", "", false, "new\n"],
])("an included file that %s", (_, script, before, fits, made) => {
  const box = preparedBy(script);
  box.sh(`echo .env >.worktreeinclude; ${before}`);
  const [spare] = box.warm();
  box.write(".env", "new\n");
  const lease = box.spawn();
  expect([box.cameFrom(lease, spare), box.read(join(lease.path, "made.log"))]).toEqual([fits, made]);
});

test.skipIf(!canUnshare)("where reads are not recorded, only the same commit fits", () => {
  const box = preparedBy("cat src/main.js");
  const script = `mkdir ${box.trees}; mount --bind -o noatime ${box.trees} ${box.trees}
    claim() { tree=$(treeward worktree spawn --rid $1); cat $tree/made.log; find ${box.trees} -maxdepth 1 -type l | wc -l; }
    treeward worktree warm >&2; ${EDIT}; git commit -qam change; claim newer
    treeward worktree warm >&2; claim same`;
  const ran = box.exec(["unshare", "-mpf", "--mount-proc", "sh", "-ec", script]);
  // Each claim leaves one link.
  expect(ran).toMatchObject({ stdout: "two\n0\ntwo\n1\n" });
});

function withProgram(name, script, started = name) {
  const box = preparedBy(`cd src && MODE=all ${started} install`);
  box.env.PATH = join(box.home, "bin") + delimiter + box.env.PATH;
  box.write(join(box.home, "bin", name), `#!/bin/sh\n${script}\n`);
  box.sh(`chmod +x ~/bin/${name}`);
  return box;
}

test("a new version of the program that prepare starts retires the spare", () => {
  const box = withProgram("installer", "echo 1");
  box.warm();
  box.sh("sed -i s/1/2/ ~/bin/installer");
  expect(box.read(join(box.spawn().path, "made.log"))).toBe("2\n");
});

test("so does the choice of another in a version manager", () => {
  const box = withProgram("installer", "cat ~/.tool-versions");
  box.sh("echo 1 >~/.tool-versions");
  box.warm();
  box.sh("echo 2 >~/.tool-versions");
  expect(box.read(join(box.spawn().path, "made.log"))).toBe("2\n");
});

test("so does one behind a shim, which is asked where no other user can configure it", () => {
  const box = withProgram("pnpm", 'cat ~/version; [ "$1" = install ] || pwd >~/asked-in');
  box.sh("echo 1.0 >~/version");
  const [spare] = box.warm();
  expect([box.warm(), box.lines("asked-in")]).toEqual([[spare], ["/"]]);
  box.sh("echo 2.0 >~/version");
  expect(box.read(join(box.warm()[0].path, "made.log"))).toBe("2.0\n");
});

test.each([
  ["the program", "pnpm", ""],
  ["its interpreter", "node", "printf '#!/usr/bin/env node\\n' >~/bin/npm; chmod +x ~/bin/npm"],
])("a claim sees a new version behind any shim of %s", (_, shim, script) => {
  const box = withProgram(shim, "cat ~/version", shim === "node" ? "npm" : shim);
  box.sh(`echo 1.0 >~/version; ${script}`);
  box.warm();
  box.sh("echo 2.0 >~/version");
  expect(box.read(join(box.spawn().path, "made.log"))).toBe("2.0\n");
});

test.each([
  ["keeps its version", "echo 1.0", ""],
  ["also tells the time", "date +%T.%N; echo 1.0", ""],
  ["fails", "exit 1", ""],
  ["has no #! line", "echo 1.0", "sed -i 1d ~/bin/pnpm"],
])("the spare is claimed if a shim %s", (_, answer, script) => {
  const box = withProgram("pnpm", `[ "$1" = install ] && pwd && exit; ${answer}`);
  box.sh(script);
  const [spare] = box.warm();
  expect(box.read(join(box.spawn().path, "made.log"))).toBe(`${spare.path}/src\n`);
});

test("a shim that hangs is stopped, with what it has started", () => {
  const hang = "rmdir ~/hang && { sleep 40; touch ~/waited; } | cat";
  const box = withProgram("pnpm", `[ "$1" = install ] && echo installed && exit; ${hang}; echo 1.0`);
  box.warm();
  box.sh("mkdir ~/hang");
  expect(box.read(join(box.spawn().path, "made.log"))).toBe("installed\n");
  expect(["hang", "waited"].filter((name) => box.exists(join(box.home, name)))).toEqual([]);
});

test("a relative folder on PATH does not make a claim run a file of the checkout that it starts in", () => {
  const box = withProgram("pnpm", "echo 1.0");
  box.env.PATH = `./tools${delimiter}${box.env.PATH}`;
  box.warm();
  box.write("tools/pnpm", "#!/bin/sh\ntouch ~/ran\n");
  box.sh("chmod +x tools/pnpm");
  box.spawn();
  expect(box.exists(join(box.home, "ran"))).toBe(false);
});

test.skipIf(!Bun.which("corepack"))("Corepack downloads nothing to tell its version", async () => {
  let requests = 0;
  const fetch = () => new Response(`${++requests}`, { status: 404 });
  using registry = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  const box = withProgram("skip", "", "skip || pnpm");
  box.sh("corepack enable --install-directory ~/bin pnpm");
  const { exitCode } = await box.start(["worktree", "warm"], { env: { COREPACK_NPM_REGISTRY: registry.url.origin } });
  expect([exitCode, requests]).toEqual([0, 0]);
});

const expectSpareAt = (box, commit) =>
  eventually(() => expect(box.spares()).toMatchObject([{ status: "ready", commit }]));

test("spares follow a landing", async () => {
  const box = withSpares({ count: 0 });
  const tip = commit(box, box.spawn().path, "package.json");
  box.configure(settings());
  box.warm();
  box.must("land", "task");
  await expectSpareAt(box, tip);
});

test("spares follow a fetch in any checkout at the next prompt, and later prompts start nothing", async () => {
  const box = withSpares();
  box.sh(`git clone -q . ~/origin; git remote add -f origin ~/origin; git remote set-head origin main
    git worktree add -q --detach ~/other`);
  box.warm();
  const prompt = () =>
    box.run(["session", "hook"], {
      stdin: { session_id: "s1", cwd: box.repo, hook_event_name: "UserPromptSubmit" },
      env: { CLAUDE_PID: `${process.pid}` },
    });
  const lastLook = () => Bun.file(join(box.state, "spares-followed")).lastModified;
  prompt();
  const first = lastLook();
  prompt();
  expect(lastLook()).toBe(first);

  const tip = commit(box, join(box.home, "origin"), "feature.txt");
  box.sh("git -C ~/other fetch -q");
  prompt();
  await expectSpareAt(box, tip);
});
