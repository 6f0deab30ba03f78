// Each forge's adapter through its real tool: tea against a real Gitea, gh and glab against mocks.

import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { sandbox } from "../../support/sandbox";
import { forgeIn } from "./ask";
import { startGitea } from "./gitea";
import { cannotRun, stopServers } from "./loopback";
import { GITLAB_PORT, startGitHub, startGitLab, TOKEN } from "./mock";

const FORGES = [
  { tool: "gh", start: startGitHub, needs: ["gh"], isMock: true },
  { tool: "glab", start: startGitLab, needs: ["glab"], isMock: true },
  { tool: "tea", start: startGitea, needs: ["tea", "gitea"], isMock: false },
];

afterAll(stopServers);

for (const { tool, start, needs, isMock } of FORGES) {
  describe.skipIf(cannotRun(...needs))(tool, () => {
    let box, server, forge;
    beforeAll(async () => {
      box = sandbox();
      server = await start(box);
      forge = forgeIn(box);
    });

    let commits = 0;
    function push(branches, remote = "origin") {
      box.git("switch", "-q", "--detach", "main");
      box.write(`file-${++commits}`, "new\n");
      box.sh("git add -A && git commit -qm work");
      box.git("push", "-q", remote, ...[branches].flat().map((branch) => `HEAD:refs/heads/${branch}`));
      return box.git("rev-parse", "HEAD");
    }
    const numbersOf = (sighting) => sighting.requests.map(({ number }) => number);

    test("follows a request from its opening, through CI and review, to a squash merge", async () => {
      const head = push("fix/a");
      const { number, url } = forge.open("fix/a");
      const look = () => forge.look({ numbers: [number] }).requests;
      const opened = { number, url, state: "open", branch: "fix/a", head, base: "main", mergeCommit: null };
      expect(look()).toEqual([{ ...opened, checks: null, ownFailures: [], review: "required" }]);
      expect(forge.open("fix/a")).toMatchObject({
        code: "FORGE_FAILED",
        message: expect.stringContaining("already exists"),
      });

      server.setCheck(head, "unit", "pending");
      expect(look()).toMatchObject([{ checks: "pending" }]);
      for (const name of ["unit", "lint"]) server.setCheck(head, name, "failed");
      server.setCheck(box.git("rev-parse", "main"), "lint", "failed");
      server.review(number, "changes-requested");
      expect(look()).toMatchObject([{ checks: "failed", ownFailures: ["unit"], review: "changes-requested" }]);
      for (const name of ["unit", "lint"]) server.setCheck(head, name, "passed");
      server.review(number, "approved");
      expect(look()).toMatchObject([{ checks: "passed", ownFailures: [], review: "approved" }]);

      const mergeCommit = await server.squashMerge(number);
      server.deleteBranch("fix/a");
      expect(forge.look({ branches: ["fix/a"] }).requests).toMatchObject([{ ...opened, state: "merged", mergeCommit }]);
      expect(box.git("ls-remote", "origin", "refs/heads/main")).toStartWith(mergeCommit);
      expect(box.git("ls-remote", "origin", forge.headRef(number))).toStartWith(head);
    });

    test("takes names and text as data, opens a draft, and changes its base", () => {
      const [odd, digits] = ['a,b="{owner}"#&%41', "1"];
      push(odd);
      push(digits);
      const body = '@file, a=b\n\n"é" $(id)\nend';
      const { number } = forge.open(odd, { title: "--web, x=y\nsecond line", body, isDraft: true });
      expect(server.textOf(number)).toEqual({ title: expect.stringMatching(/--web, x=y second line$/), body });
      expect(forge.look({ branches: [digits] }).requests).toEqual([]);

      const upper = forge.open(digits, { base: odd }).number;
      expect(forge.look({ branches: [odd, digits], numbers: [number, 9999] }).requests).toMatchObject([
        { number: upper, branch: digits, base: odd, state: "open", review: null },
        { number, branch: odd, state: "draft" },
      ]);
      expect(forge.changeBase(upper, "main")).toBeNull();
      expect(forge.look({ numbers: [upper] }).requests).toMatchObject([{ base: "main" }]);
    });

    test("tells a fork's branch from one of the same name", () => {
      server.addFork();
      const fromFork = forgeIn(box, { head: "fork" });
      push("same");
      push("same", "fork");
      const [ours, theirs] = [forge.open("same").number, fromFork.open("same").number];
      expect(numbersOf(forge.look({ branches: ["same"] }))).toStrictEqual([ours]);
      expect(numbersOf(fromFork.look({ branches: ["same"] }))).toStrictEqual([theirs]);
    });

    test("finds old requests among many", () => {
      const branches = ["a", "b", "c", "d", "e", "f"];
      push(branches);
      const numbers = branches.map((branch) => forge.open(branch).number).toReversed();
      expect(numbersOf(forge.look({ branches: ["a"], numbers: [1] }))).toEqual([numbers.at(-1), 1]);
      expect(numbersOf(forge.look({ branches }))).toEqual(numbers);
    });

    test("a repository that is out of sight is not one without requests", () => {
      box.git("remote", "add", "gone", box.git("config", "remote.origin.url").replace("/app.git", "/gone.git"));
      expect(forgeIn(box, { base: "gone" }).look({ numbers: [1] })).toMatchObject({ code: "FORGE_FAILED" });
    });

    if (isMock) {
      test("asks once for all, and says when little of the quota is left", async () => {
        const [before, wanted] = [server.calls(), { numbers: [1, 2, 3, 4], branches: ["a", "b"] }];
        expect(forge.look(wanted).quietUntil).toBeUndefined();
        expect(server.calls() - before).toBe(1);
        await server.become("low-on-quota");
        expect(forge.look(wanted).quietUntil).toStartWith("2100-01-01T00:00:00");
      });
    }

    const troubles = [
      ["logged-out", /^\w+ is not logged in to \S+$/],
      ["slow", /timed out/],
      ...(isMock ? [["rate-limited", /is limiting/]] : []),
      ...(isMock ? [["garbled", /failed\.\n[ -~]+Sign in to this network$/]] : []),
      ["down", /is down/],
    ];
    test.each(troubles)("says so when the forge is %s", async (condition, words) => {
      await server.become(condition);
      const failure = forgeIn(box, condition === "slow" ? { fetchTimeoutMs: 300 } : {}).look({ numbers: [1] });
      expect(failure).toMatchObject({ code: "FORGE_FAILED", message: expect.stringMatching(words) });
      expect(failure.next).toMatch(condition === "logged-out" ? new RegExp(`^${tool} .*login`) : /^$/);
      if (condition !== "slow") expect(forge.open("x").code).toBe("FORGE_FAILED");
    });
  });
}

describe.skipIf(cannotRun("glab"))("a GitLab under a sub-path", () => {
  const SERVER = `127.0.0.1:${GITLAB_PORT}`;
  const login = (name, fields) => ({ hosts: { [name]: { token: TOKEN, api_protocol: "http", ...fields } } });
  const WITH_SUBFOLDER = login("gitlab.localhost", { api_host: SERVER, subfolder: "gitlab" });

  test.each([
    ["its subfolder", "https://gitlab.localhost/gitlab", WITH_SUBFOLDER, {}],
    ["its subfolder, over ssh", "ssh://git@gitlab.localhost", WITH_SUBFOLDER, {}],
    [
      "its API host",
      "https://gitlab.localhost/gitlab",
      login("gitlab.localhost", { api_host: `${SERVER}/gitlab` }),
      {},
    ],
    ["its name", `http://${SERVER}/gitlab`, { host: `${SERVER}/gitlab`, ...login(`${SERVER}/gitlab`) }, {}],
    [
      "the environment",
      `http://${SERVER}/gitlab`,
      { api_protocol: "http" },
      { GITLAB_HOST: `http://${SERVER}/gitlab`, GITLAB_TOKEN: TOKEN },
    ],
  ])("is found where glab's login has the path in %s", async (_, site, settings, env) => {
    const box = sandbox();
    const server = await startGitLab(box, "/gitlab");
    box.git("push", "-q", "origin", "main:fix");
    box.git("remote", "set-url", "origin", `${site}/team/app.git`);
    box.write(`${box.home}/.config/glab-cli/config.yml`, { check_update: false, telemetry: false, ...settings });
    const forge = forgeIn(box, { env });
    expect(forge.open("fix")).toMatchObject({ number: 1 });
    expect(forge.look({ branches: ["fix"] }).requests).toMatchObject([{ number: 1, state: "open" }]);

    const calls = server.calls();
    const { program, args } = forge.showChecks({ branch: "fix" });
    box.exec([program, ...args], { env });
    expect(server.calls()).toBeGreaterThan(calls);
  });

  test("does not lend the path in the environment to another host", async () => {
    const box = sandbox();
    await startGitLab(box);
    const forge = forgeIn(box, { env: { GITLAB_HOST: "other.localhost", GITLAB_SUBFOLDER: "gitlab" } });
    expect(forge.look({ numbers: [1] })).toEqual({ requests: [] });
  });
});

describe("a token from the environment", () => {
  test.skipIf(cannotRun("gh"))("does not replace the login that gh has for another host", async () => {
    const box = sandbox();
    const server = await startGitHub(box);
    const forge = forgeIn(box, { env: { GH_HOST: "other.localhost", GH_TOKEN: "for-another-host" } });
    expect(forge.look({ numbers: [1] }).next).toBe("gh auth login --hostname github.localhost");
    expect(server.calls()).toBe(0);
    box.write(`${box.home}/.config/gh/hosts.yml`, { "github.localhost": { user: "dev", oauth_token: TOKEN } });
    expect(forge.look({ numbers: [1] })).toEqual({ requests: [] });
  });

  test.skipIf(cannotRun("glab"))("goes to glab's default host, and to no other", async () => {
    const box = sandbox();
    const server = await startGitLab(box);
    const env = { GITLAB_TOKEN: "for-another-host" };
    expect(forgeIn(box, { env }).look({ numbers: [1] })).toEqual({ requests: [] });
    const meant = forgeIn(box, { env: { ...env, GITLAB_HOST: "gitlab.localhost" } });
    expect(meant.look({ numbers: [1] }).message).toContain("not logged in");
    expect(server.calls()).toBe(2);
  });
});
