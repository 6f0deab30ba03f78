// A team's whole way, with the compiled binary: against a real Gitea, and through the real gh and glab against mocks.

import { afterAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { adding, landing } from "../../suite/landing/support";
import { session } from "../../suite/sessions/client";
import { startGitea } from "./gitea";
import { cannotRun, stopServers } from "./loopback";
import { startGitHub, startGitLab } from "./mock";

afterAll(stopServers);

const FORGES = [
  { name: "Gitea", start: startGitea, needs: ["tea", "gitea"] },
  { name: "GitHub", start: startGitHub, needs: ["gh"] },
  { name: "GitLab", start: startGitLab, needs: ["glab"] },
];

async function teamOn(start) {
  const box = landing({ check: "test ! -e bad" });
  const server = await start(box);
  const mate = join(box.root, "teammate");
  box.sh(`git clone -q '${server.teammateUrl}' '${mate}'; git fetch -q`);
  const matePushes = (name, from, to = from) =>
    box.sh(
      `git fetch -q; git checkout -q --detach origin/${from}; ${adding(name)}; git push -q origin HEAD:refs/heads/${to}; git rev-parse HEAD`,
      mate,
    );
  const row = (rid, ...flags) => box.must("list", ...flags).leases.find((lease) => lease.rid === rid);
  const merge = async (number) => {
    server.review(number, "approved");
    await server.squashMerge(number);
  };
  return { box, server, matePushes, row, merge };
}

for (const { name, start, needs } of FORGES) {
  describe.skipIf(cannotRun(...needs))(name, () => {
    test("spawn, sync, check, push, a review, a failed status, a squash merge and the clean-up", async () => {
      const { box, server, matePushes, row, merge } = await teamOn(start);
      box.data(["hooks", "install"]);
      const client = session(box);
      client.start();
      const tree = client.shell("treeward spawn login --purpose 'Fix the login form'").stdout.trim();
      const hears = () => client.send("PreToolUse", { tool_name: "Bash", tool_input: { command: "ls" } }).stdout;
      box.commitIn(tree, "touch login.txt", "Trim the name");
      client.send("Stop");

      // The teammate's work reaches main by a request too.
      box.leaseWith("mate");
      await merge(box.must("push", "mate", "--pr").pushed[0].number);
      expect(box.must("sync", "login", "--strategy", "rebase").synced[0].paths).toEqual(["mate.txt"]);
      box.must("check", "login");
      const [{ number, url, branch }] = box.must("push", "login", "--pr").pushed;
      expect([box.checkRuns(), server.textOf(number).title]).toEqual([2, "Fix the login form"]);
      expect(row("login")).toMatchObject({ state: "pushed", pr: { number, url, state: "open" } });
      expect(box.must("push", "login", "--pr").pushed[0].number).toBe(number);

      const reviewed = matePushes("nit", branch);
      server.setCheck(reviewed, "unit", "failed");
      server.review(number, "changes-requested");
      expect(row("login", "--fetch")).toMatchObject({
        state: "failed",
        pr: { checks: "failed", review: "changes-requested" },
      });
      expect(hears()).toContain(`The CI of your request #${number} has failed: unit`);
      box.must("list", "--fetch");
      expect(hears()).toBe("");
      const later = session(box, "s2");
      expect(later.start("startup", tree)).toContain(`The CI of your request #${number} has failed: unit`);
      later.end();

      const fixed = box.commitIn(tree, "touch fix.txt");
      expect(box.attempt("push", "login").code).toBe("PUSH_REJECTED");
      client.shell("treeward sync login && treeward push login");
      expect(box.git("branch", "-r", "--contains", reviewed, "--contains", fixed)).toBe(`origin/${branch}`);
      server.setCheck(box.tip(branch), "unit", "passed");
      expect(row("login", "--fetch")).toMatchObject({ state: "pushed", pr: { checks: "passed" } });

      // This one rewrites our lines and is never fetched from its branch, so git alone could prove nothing.
      matePushes("login", branch);
      await merge(number);
      server.deleteBranch(branch);
      expect(row("login", "--fetch")).toMatchObject({ state: "merged", ahead: 0, pr: { state: "merged" } });
      expect(box.land("--all").landed).toEqual([]);
      box.must("gc");
      expect([box.leases(), box.branches()]).toEqual([[], ["main"]]);

      // The name is free again, and its old request is not the new lease's.
      box.leaseWith("login", "touch again.txt");
      expect(box.must("push", "login").pushed[0].branch).toBe(branch);
      expect(row("login", "--fetch")).toMatchObject({ state: "pushed", pr: null });
    });

    test("a landing by name tells of the lease's open request", async () => {
      const { box } = await teamOn(start);
      for (const rid of ["reviewed", "plain"]) box.leaseWith(rid);
      const [{ number, url }] = box.must("push", "reviewed", "--pr").pushed;
      for (const flags of [["--dry-run"], []]) {
        const { data, warnings } = box.attempt("land", "reviewed", "plain", ...flags);
        expect([data.landed.length, warnings.length]).toEqual([2, 1]);
        expect(warnings[0]).toMatch(new RegExp(`reviewed.* #${number}\\..* ${RegExp.escape(url)}$`));
      }
    });

    test("a stack's requests follow each other, and a forge that fails changes nothing", async () => {
      const { box, server, row, merge } = await teamOn(start);
      box.leaseWith("low");
      box.leaseWith("top", undefined, "--from", "low");
      expect(box.attempt("push", "top", "--pr").code).toBe("BASE_NOT_FOUND");
      const [low, top] = box.must("push", "top", "low", "--pr").pushed;
      const baseOfTop = () => JSON.parse(box.read(box.leaseFile(row("top", "--fetch")))).pushed.request.base;
      expect(baseOfTop()).toBe("agent/low");
      await merge(low.number);
      box.must("sync", "top");
      box.must("push", "top");
      expect([baseOfTop(), row("top").pr.number]).toEqual(["main", top.number]);

      box.leaseWith("third");
      box.configure('[worktree]\nfetch_timeout = "3s"');
      for (const trouble of server.calls ? ["logged-out", "rate-limited", "slow", "down"] : ["logged-out"]) {
        await server.become(trouble);
        const { warnings, data } = box.attempt("list", "--fetch");
        expect([warnings.join(), data.leases[1].pr.number]).toEqual([
          expect.stringContaining("last known"),
          top.number,
        ]);
        expect([box.attempt("push", "third", "--pr").code, box.git("ls-remote", "origin", "agent/third")]).toEqual([
          "FORGE_FAILED",
          "",
        ]);
      }
    });
  });
}

test.skipIf(cannotRun("gh"))(
  "all requests are asked about in one call, by no plain list, and not when little quota is left",
  async () => {
    const { box, server } = await teamOn(startGitHub);
    for (const rid of ["one", "two", "three"]) box.leaseWith(rid);
    box.must("push", "one", "two", "three", "--draft");
    const callsOf = (...args) => {
      const before = server.calls();
      box.must(...args);
      return server.calls() - before;
    };
    expect([callsOf("list"), callsOf("list", "--fetch")]).toEqual([0, 1]);
    await server.become("low-on-quota");
    expect([callsOf("list", "--fetch"), callsOf("list", "--fetch")]).toEqual([1, 0]);
  },
);

test.skipIf(cannotRun("tea", "gitea"))("a token that has run out is not shown with the remote's URL", async () => {
  const { box, server } = await teamOn(startGitea);
  const token = "0".repeat(40);
  box.leaseWith("one");
  const url = box.git("remote", "get-url", "origin").replace(/dev:\w+@/, `${token}@`);
  box.git("remote", "set-url", "origin", url);
  box.env.GIT_TERMINAL_PROMPT = "0";
  const ofPush = box.attempt("push", "one").message;
  server.api("PATCH", "/repos/dev/app", { private: true });
  for (const message of [ofPush, box.attempt("sync", "one").message]) {
    expect(message).toContain("could not read Password");
    expect(message).not.toContain(token);
  }
});

test.skipIf(cannotRun("glab"))(
  "a forge that lags behind a push does not blame it for the CI of the commit before",
  async () => {
    const { box, server, row } = await teamOn(startGitLab);
    const lease = box.leaseWith("one");
    const [{ number }] = box.must("push", "one", "--pr").pushed;
    server.setCheck(lease.tip, "unit", "failed");
    expect(row("one", "--fetch").state).toBe("failed");
    box.sh(`${adding("fix")}; treeward push`, lease.path);
    for (const head of [lease.tip, null]) {
      server.lag(number, head);
      expect(row("one", "--fetch")).toMatchObject({ state: "pushed", pr: { number, checks: null } });
    }
  },
);
