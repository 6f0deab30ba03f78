// A real Gitea as a sandbox's `origin`. Its main is protected, and needs one approval.

import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { loopback } from "./loopback";

const SITE = "http://127.0.0.1:13000";
const PASSWORD = "not-a-secret";
const REPOSITORY = "/repos/dev/app";
const STATUSES = { passed: "success", failed: "failure", pending: "pending" };
const VERDICTS = { approved: "APPROVED", "changes-requested": "REQUEST_CHANGES" };

const settings = (folder) => `RUN_USER = nobody
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = 13000
ROOT_URL = ${SITE}/
DISABLE_SSH = true
OFFLINE_MODE = true
[api]
MAX_RESPONSE_ITEMS = 5
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
`;

const FETCH = `const { url, ...options } = await Bun.stdin.json();
const response = await fetch(url, options);
console.log(await response.text());
process.exit(response.ok ? 0 : 1);`;

/** The sandbox's git and tea are logged in as `dev`. A page holds five items, so six requests make it busy. */
export async function startGitea(box) {
  const network = await loopback(box);
  const folder = join(box.root, "gitea");
  box.write(join(folder, "app.ini"), settings(folder));
  // Gitea refuses to run as root.
  const gitea = ["unshare", "--map-user=65534", "--map-group=65534", "gitea", "-c", join(folder, "app.ini")];
  const env = { USER: "nobody", HOME: folder };
  const admin = (...args) => network.run([...gitea, ...args], { env });

  admin("migrate");
  const tokens = {};
  for (const name of ["dev", "reviewer"]) {
    const account = [`--username=${name}`, `--email=${name}@example.com`, `--password=${PASSWORD}`];
    const said = admin("admin", "user", "create", ...account, "--must-change-password=false", "--access-token");
    tokens[name] = /[\da-f]{40}/.exec(said)[0];
  }
  const server = network.serve([...gitea, "web"], env);

  const api = (method, path, body = undefined, user = "dev") => {
    const headers = { authorization: `token ${tokens[user]}`, "content-type": "application/json" };
    const stdin = { url: `${SITE}/api/v1${path}`, method, headers, body: JSON.stringify(body) };
    return JSON.parse(network.run([process.execPath, "-e", FETCH], { stdin }).trim() || "null");
  };
  const urlOf = (owner, user = owner) => `${SITE.replace("//", `//${user}:${tokens[user]}@`)}/${owner}/app.git`;
  const logIn = (token) =>
    box.write(join(box.home, ".config/tea/config.yml"), { logins: [{ name: "test", url: SITE, token, user: "dev" }] });

  await eventually(() => api("GET", "/version"), 90_000);
  api("POST", "/user/repos", { name: "app", default_branch: "main" });
  box.git("remote", "add", "origin", urlOf("dev"));
  box.git("push", "-qu", "origin", "main");
  box.git("remote", "set-head", "origin", "main");
  api("PUT", `${REPOSITORY}/collaborators/reviewer`, { permission: "write" });
  api("POST", `${REPOSITORY}/branch_protections`, {
    rule_name: "main",
    required_approvals: 1,
    enable_push: true,
    enable_push_whitelist: true,
    push_whitelist_usernames: ["reviewer"],
  });
  logIn(tokens.dev);
  // Until a background job has seen the first push, Gitea takes the repository for empty, and has no requests for it.
  await eventually(() => api("GET", `${REPOSITORY}/pulls`));

  return {
    api,
    /** For a teammate's clone. Only this user may push to main. */
    teammateUrl: urlOf("dev", "reviewer"),
    setCheck: (commit, context, outcome) =>
      api("POST", `${REPOSITORY}/statuses/${commit}`, { context, state: STATUSES[outcome] }),
    review: (number, verdict) =>
      api("POST", `${REPOSITORY}/pulls/${number}/reviews`, { event: VERDICTS[verdict], body: verdict }, "reviewer"),
    /** Gitea refuses until it has tried the merge in the background. Resolves to the new commit. */
    async squashMerge(number) {
      await eventually(() => api("POST", `${REPOSITORY}/pulls/${number}/merge`, { Do: "squash" }, "reviewer"));
      return api("GET", `${REPOSITORY}/pulls/${number}`).merge_commit_sha;
    },
    deleteBranch: (branch) => api("DELETE", `${REPOSITORY}/branches/${encodeURIComponent(branch)}`),
    /** Adds the reviewer's fork as the remote `fork`. */
    addFork() {
      api("POST", `${REPOSITORY}/forks`, {}, "reviewer");
      box.git("remote", "add", "fork", urlOf("reviewer"));
    },
    textOf(number) {
      const { title, body } = api("GET", `${REPOSITORY}/pulls/${number}`);
      return { title, body };
    },
    /** "up", "down" (for good), "slow" or "logged-out". */
    async become(condition) {
      logIn(condition === "logged-out" ? "0".repeat(40) : tokens.dev);
      server.kill({ slow: "SIGSTOP", down: "SIGKILL" }[condition] ?? "SIGCONT");
      if (condition === "down") await server.exited;
    },
  };
}
