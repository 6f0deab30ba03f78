import { describe, expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { eventually } from "../../support/sandbox";
import { claude } from "../drivers/claude-code";
import { dispatchedBy, governed } from "../governed";

const ON = { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false };
const [USER, SHARED, LOCAL] = ["../home/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"];
const hasSandbox = ["bwrap", "socat"].every((program) => Bun.which(program));

function setSandbox(box, file, sandbox) {
  box.write(file, { ...(box.exists(file) && JSON.parse(box.read(file))), sandbox });
}

async function sandboxed(file = USER, options = {}) {
  const box = await governed("claude-code", options);
  box.write("../home/.claude.json", { projects: { [box.repo]: { hasTrustDialogAccepted: true } } });
  setSandbox(box, file, ON);
  return box;
}

/** Has the client see `settings` as its administrator's, without a change to the machine's own /etc. */
function managedBy(box, settings) {
  box.write("../etc/claude-code/managed-settings.json", settings);
  const script = `mount -t overlay -o lowerdir=${box.root}/etc:/etc none /etc; exec "$@"`;
  const prefix = ["unshare", "-m", "sh", "-ec", script, "sh"];
  return { prefix, launch: (client, prompt) => [...prefix, ...client, prompt] };
}

async function commitInSandbox(worker) {
  expect(await worker.shell("printenv SANDBOX_RUNTIME")).toBe("1");
  await worker.shell("echo x > f");
  expect(await worker.shell("git add f && git commit -m Work")).toContain("1 file changed");
  return worker.shell("pwd");
}

const delegateCommit = async (agent) => (await agent.delegate({ isolation: "worktree" }, commitInSandbox)).outcome;

describe.skipIf(!hasSandbox)("under the Bash sandbox", () => {
  test.each([USER, SHARED, LOCAL, "managed settings"])("turned on in %s, a sub-agent commits", async (file) => {
    const isManaged = !file.endsWith(".json");
    const box = await sandboxed(isManaged ? USER : file);
    if (isManaged) setSandbox(box, USER, { enabled: false });

    const tree = await claude(box, isManaged ? managedBy(box, { sandbox: ON }) : {}, delegateCommit);

    expect(dirname(tree)).toBe(join(box.repo, ".claude/worktrees"));
    await eventually(() => expect(box.linkedTrees()).toEqual([]));
    const [{ branch }] = box.data(["worktree", "list"]).awaitingMerge;
    expect([box.subjectOf(branch), box.git("status", "--porcelain", "-uall", ".claude/worktrees")]).toEqual([
      "Work",
      "",
    ]);
  });

  test.each(["a file", "JSON"])("turned on by --settings with %s, a sub-agent commits", async (form) => {
    const box = await sandboxed("../flag.json");
    const given = form === "JSON" ? JSON.stringify({ sandbox: ON }, null, 2) : "../flag.json";
    await claude(box, { args: ["--settings", given] }, delegateCommit);
  });

  test("in a checkout of a bare repository, a sub-agent commits", async () => {
    const box = await sandboxed();
    box.data(["hooks", "install", "--scope", "user"]);
    box.sh("git clone -q --bare . ../bare.git && git -C ../bare.git worktree add -q ../main main");
    const launch = (client, prompt) => ["env", "-C", join(box.root, "main"), ...client, prompt];

    const tree = await claude(box, { launch }, delegateCommit);

    await eventually(() => expect(box.exists(tree)).toBe(false));
  });

  test("turned off again by the local settings, the usual root serves", async () => {
    const box = await sandboxed();
    setSandbox(box, LOCAL, { enabled: false });
    const { outcome } = await claude(box, (agent) =>
      agent.delegate({ isolation: "worktree" }, async (worker) => {
        expect(await worker.shell("printenv SANDBOX_RUNTIME || echo outside")).toBe("outside");
        return worker.shell("pwd");
      }),
    );
    expect(dirname(outcome)).toBe(box.trees);
  });

  test("a dispatched sub-agent commits in a tree that was a spare", async () => {
    const box = await sandboxed();
    const config = "../home/.config/treeward/config.toml";
    box.write(config, `[worktree]\nspares = 1\nprepare = ['echo "$PWD" > .made-in']`);

    await claude(box, async (agent) => {
      const spares = () => box.data(["worktree", "list"]).spares;
      await eventually(() => expect(spares()).toMatchObject([{ status: "ready" }]));
      const [spare] = spares();
      await agent.delegate(dispatchedBy(agent, "rd", "R-1"), async (worker) => {
        expect(box.leaseAt(await commitInSandbox(worker))).toMatchObject({ rid: "R-1" });
        expect(await worker.shell("cat .made-in")).toBe(spare.path);
      });
    });
    box.write(config, "");
    box.data(["worktree", "warm"]);
  });

  test("spawn and release change nothing, and name the setting with which they work", async () => {
    const box = await sandboxed();
    const { path } = box.data(["worktree", "spawn", "mine"]).lease;

    const refusal = await claude(box, async (agent) => {
      expect(await agent.shell("treeward worktree spawn new")).toContain("sandbox.excludedCommands");
      return agent.shell("treeward worktree release mine");
    });
    expect(box.leases()).toMatchObject([{ path, status: "active", folder: "tree" }]);

    const [, patterns, file] = /Add (\[.*\]) to sandbox.excludedCommands in (\S+),/.exec(refusal);
    setSandbox(box, file, { excludedCommands: JSON.parse(patterns) });
    await claude(box, async (agent) => {
      expect(await agent.shell("treeward worktree release mine")).toContain("Released");
      await agent.shell("treeward worktree spawn new");
      await agent.shell(`cd ${box.trees}/new`);
      expect(await agent.shell("git commit --allow-empty -m Work")).toContain("[agent/new ");
    });
  });

  test("its mount points are no work, seen from inside or from outside", async () => {
    const box = await sandboxed();

    await claude(box, { args: ["-w", "feat"] }, async (agent) => {
      const tree = await commitInSandbox(agent);
      expect(await agent.shell("test -c .bashrc && echo mounted")).toBe("mounted");
      expect(JSON.parse(await agent.shell("treeward worktree list --json")).data.leases).toMatchObject([{ work: [] }]);

      const waiting = agent.shell("sleep 5");
      await eventually(() => expect(box.exists(join(tree, ".bashrc"))).toBe(true));
      expect(box.leaseAt(tree).work).toEqual([]);
      await waiting;
    });
  });
});

test("doctor fails for as long as managed settings keep the client from running our hooks", async () => {
  const box = await governed("claude-code");
  const managed = managedBy(box, { allowManagedHooksOnly: true });

  expect(await claude(box, managed, (agent) => agent.shell("git worktree add ../raw"))).toContain("Preparing worktree");
  expect(box.exec([...managed.prefix, "treeward", "doctor"])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("allowManagedHooksOnly"),
  });
});
