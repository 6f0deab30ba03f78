// GitHub or GitLab as a sandbox's `origin`: a bare repository for git, and a mock of the API for the real gh or glab.
// The mock is a process of its own, so that a test may wait for a command. The two share a file.

import * as fs from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { loopback } from "./loopback";

export const [UPSTREAM, FORK] = ["team/app", "dev/app"];
export const TOKEN = "not-a-secret";
export const GITLAB_PORT = 13001;

export function startGitHub(box) {
  const socket = join(box.root, "api.sock");
  box.write(join(box.home, ".config/gh/config.yml"), { version: "1", http_unix_socket: socket });
  Object.assign(box.env, { GH_HOST: "github.localhost", GH_TOKEN: TOKEN });
  return startMock(box, "github", "github.localhost", "refs/pull");
}

/** `folder` is the sub-path under which it is served, such as `/gitlab`. */
export function startGitLab(box, folder = "") {
  const file = join(box.home, ".config/glab-cli/config.yml");
  const login = `token: ${TOKEN}\n    api_host: 127.0.0.1:${GITLAB_PORT}${folder}\n    api_protocol: http`;
  box.write(file, `hosts:\n  gitlab.localhost:\n    ${login}\n`);
  fs.chmodSync(file, 0o600);
  return startMock(box, "gitlab", `gitlab.localhost${folder}`, "refs/merge-requests", folder);
}

/** What the forge knows, in the folder `root`. Both processes go through this. */
export function forgeState(root) {
  const file = join(root, "forge.json");
  const read = () => JSON.parse(fs.readFileSync(file, "utf8"));
  const git = (path, ...args) => {
    const env = { PATH: process.env.PATH, HOME: join(root, "home") };
    const { stdout, success } = Bun.spawnSync(["git", "-C", join(root, "hosted", `${path}.git`), ...args], { env });
    return success ? stdout.toString().trim() : undefined;
  };
  const tipOf = (path, branch) => git(path, "rev-parse", "--verify", `refs/heads/${branch}`);

  /** Runs `change` on the state, after open requests have followed their branches. */
  function update(change) {
    const state = read();
    for (const request of state.requests.filter((each) => each.state === "open")) follow(state, request);
    const result = change(state);
    fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify(state));
    fs.renameSync(`${file}.${process.pid}`, file);
    return result;
  }

  function follow({ refs }, request) {
    const tip = tipOf(request.from, request.branch);
    if (!tip) request.state = "closed";
    if (!tip || tip === request.head || request.lags) return;
    request.head = tip;
    git(UPSTREAM, "fetch", `../../${request.from}.git`, `+${tip}:${refs}/${request.number}/head`);
  }

  /** Undefined if a branch is missing, or has an open request already. */
  function open(state, { from, branch, base, ...rest }) {
    const isTaken = state.requests.some(
      (each) => each.state === "open" && each.from === from && each.branch === branch,
    );
    if (isTaken || !tipOf(from, branch) || !tipOf(UPSTREAM, base)) return undefined;
    const request = { number: state.requests.length + 1, state: "open", from, branch, base, ...rest };
    state.requests.push(request);
    follow(state, request);
    return request;
  }

  return { file, read, update, open, git, tipOf };
}

async function startMock(box, kind, host, refs, folder = "") {
  const network = await loopback(box);
  const { file, read, update, git, tipOf } = forgeState(box.root);
  box.write(file, { refs, requests: [], checks: {}, condition: "up", calls: 0 });
  const addRemote = (name, path) => {
    box.git("clone", "-q", "--bare", box.repo, join(box.root, "hosted", `${path}.git`));
    box.git("remote", "add", name, `https://${host}/${path}.git`);
    box.git("fetch", "-q", name);
  };
  box.git("config", "--global", `url.${join(box.root, "hosted")}/.insteadOf`, `https://${host}/`);
  addRemote("origin", UPSTREAM);
  box.git("remote", "set-head", "origin", "main");
  box.git("branch", "-u", "origin/main");
  network.serve([process.execPath, join(import.meta.dir, "mock-server.ts"), kind, folder]);
  await eventually(() => fs.statSync(join(box.root, "listening")));

  const change = (number, fields) => update(({ requests }) => Object.assign(requests[number - 1], fields));
  return {
    teammateUrl: join(box.root, "hosted", `${UPSTREAM}.git`),
    setCheck: (commit, name, outcome) =>
      update(({ checks }) => {
        checks[commit] = { ...checks[commit], [name]: outcome };
      }),
    review: (number, review) => change(number, { review }),
    /** From now on the request has this head, whatever its branch does. */
    lag: (number, head) => change(number, { head, lags: true }),
    async squashMerge(number) {
      const { head, base, title } = change(number, {});
      const tree = git(UPSTREAM, "merge-tree", "--write-tree", `refs/heads/${base}`, head);
      if (!tree) throw new Error(`Request ${number} conflicts with ${base}.`);
      const mergeCommit = git(
        UPSTREAM,
        "commit-tree",
        tree,
        "-p",
        tipOf(UPSTREAM, base),
        "-m",
        `${title} (#${number})`,
      );
      git(UPSTREAM, "update-ref", `refs/heads/${base}`, mergeCommit);
      return change(number, { state: "merged", mergeCommit }).mergeCommit;
    },
    deleteBranch: (branch) => git(UPSTREAM, "update-ref", "-d", `refs/heads/${branch}`),
    addFork: () => addRemote("fork", FORK),
    textOf(number) {
      const { title, body } = read().requests[number - 1];
      return { title, body };
    },
    /** "up", "down", "slow", "logged-out", "rate-limited", "low-on-quota" or "garbled". */
    become: async (condition) => update((state) => Object.assign(state, { condition })),
    /** How many calls the API has had. */
    calls: () => read().calls,
  };
}
