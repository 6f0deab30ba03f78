// GitHub and GitHub Enterprise, through `gh`.

import * as z from "zod/mini";
import { program } from "../platform/next-action";
import { isOn, siteOf } from "./address";
import type { ForgeRequest } from "./forge";
import { batchesOf, commitId, nodes, oneLine, ownFailures, pickWanted, type Wanted, webUrl } from "./requests";
import { run, without } from "./run";
import { Exchange, quietUntil, type Tool } from "./tool";

const TOKENS = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

export const github: Tool = {
  name: "gh",
  hostNames: /(^|\.)github\.|\.ghe\.com$/,
  logIn: (host) => program("gh", "auth", "login", "--hostname", host),

  async locate(address, deadline) {
    const place = (host: string, env = {}) => ({
      host,
      login: host,
      path: address.path,
      env: { ...env, GH_HOST: host },
    });
    if (address.path.split("/").length !== 2) return undefined;
    for (const site of [siteOf("github.com"), siteOf(process.env.GH_HOST ?? "")]) {
      if (isOn(address, site)) return place(site.host);
    }
    const { exitCode } = await run("gh", ["config", "get", "user", `--host=${address.host}`], { deadline });
    // gh would prefer a token from the environment, which is meant for another host.
    return exitCode === 0 ? place(address.host, without(...TOKENS)) : undefined;
  },

  connect(place, headPath, timeoutMs) {
    const repository = `${place.host}/${place.path}`;
    return {
      async look(wanted) {
        const exchange = new Exchange(github, place, timeoutMs);
        const requests: (ForgeRequest & { isOurs: boolean })[] = [];
        let quiet: string | undefined;
        for (const batch of batchesOf(wanted)) {
          const answer = await exchange.send("POST", "graphql", question(place.path, headPath, batch));
          const { base, head, rateLimit } = exchange.read(answer, answerSchema).data;
          for (const pull of Object.values(base).flat()) {
            if (pull) requests.push({ ...requestOf(pull), isOurs: pull.headRepository?.id === head.id });
          }
          if (rateLimit) quiet = quietUntil(rateLimit.remaining, rateLimit.limit, Date.parse(rateLimit.resetAt));
        }
        const picked = pickWanted(requests, wanted, ({ isOurs, branch }) => (isOurs ? branch : undefined));
        return { requests: picked.map(({ isOurs, ...request }) => request), quietUntil: quiet };
      },

      async open({ branch, base, title, body, isDraft }) {
        const exchange = Exchange.forWriting(github, place, timeoutMs);
        const head = headPath === place.path ? branch : `${headPath.split("/")[0]}:${branch}`;
        const flags = [`--repo=${repository}`, `--head=${head}`, `--base=${base}`, `--title=${oneLine(title)}`];
        const args = ["pr", "create", ...flags, "--body-file=-", `--draft=${isDraft}`];
        const { exitCode, stdout, stderr } = await exchange.run(args, { input: body });
        const [url, number] = /^https?:\/\/[!-~]+\/pull\/(\d+)$/m.exec(stdout) ?? [];
        if (exitCode !== 0 || !url) throw exchange.failure(stderr);
        return { number: Number(number), url };
      },

      async changeBase(number, base) {
        const exchange = Exchange.forWriting(github, place, timeoutMs);
        const answer = await exchange.send("PATCH", `repos/${place.path}/pulls/${number}`, { base });
        exchange.read(answer, z.object({ base: z.object({ ref: z.literal(base) }) }));
      },

      headRef: (number) => `refs/pull/${number}/head`,
      showChecks: ({ number }) => program("gh", "pr", "checks", String(number), "--repo", repository),
    };
  },
};

const FRAGMENTS = `
fragment checks on Commit {
  statusCheckRollup {
    state
    contexts(first: 100) {
      nodes { ... on CheckRun { name conclusion } ... on StatusContext { context state } }
    }
  }
}
fragment pull on PullRequest {
  number url state isDraft headRefName headRefOid baseRefName reviewDecision
  headRepository { id }
  mergeCommit { oid }
  latestOpinionatedReviews(first: 20, writersOnly: true) { nodes { state } }
  commits(last: 1) { nodes { commit { ...checks } } }
  baseRef { target { ...checks } }
}`;

/** GitHub finds a branch's name in all forks at once, so we ask for more than we keep. */
const NEWEST = "first: 30, orderBy: { field: CREATED_AT, direction: DESC }";

function question(basePath: string, headPath: string, { numbers, branches }: Wanted) {
  const [[owner, name], [headOwner, headName]] = [basePath.split("/"), headPath.split("/")];
  const named = Object.fromEntries(branches.map((branch, index) => [`branch${index}`, branch]));
  const variables = { owner, name, headOwner, headName, ...named };
  const fields = [
    ...numbers.map((number) => `number${number}: pullRequest(number: ${number}) { ...pull }`),
    ...Object.keys(named).map((key) => `${key}: pullRequests(headRefName: $${key}, ${NEWEST}) { nodes { ...pull } }`),
  ];
  const declared = Object.keys(variables).map((key) => `$${key}: String!`);
  const query = `query Requests(${declared.join(", ")}) {
    base: repository(owner: $owner, name: $name) { ${fields.join("\n")} }
    head: repository(owner: $headOwner, name: $headName) { id }
    rateLimit { limit remaining resetAt }
  }`;
  return { query: query + FRAGMENTS, variables };
}

const contextSchema = z.union([
  z.object({ name: z.string(), conclusion: z.nullable(z.string()) }),
  z.object({ context: z.string(), state: z.string() }),
]);
const checksSchema = z.object({
  statusCheckRollup: z.nullable(z.object({ state: z.string(), contexts: nodes(contextSchema) })),
});
const pullSchema = z.object({
  number: z.int(),
  url: webUrl,
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  isDraft: z.boolean(),
  headRefName: z.string(),
  headRefOid: commitId,
  baseRefName: z.string(),
  reviewDecision: z.nullable(z.string()),
  headRepository: z.nullable(z.object({ id: z.string() })),
  mergeCommit: z.nullable(z.object({ oid: commitId })),
  latestOpinionatedReviews: z.nullable(nodes(z.object({ state: z.string() }))),
  commits: nodes(z.object({ commit: checksSchema })),
  baseRef: z.nullable(z.object({ target: z.nullable(checksSchema) })),
});
const answerSchema = z.object({
  data: z.object({
    base: z.record(z.string(), z.union([z.null(), pullSchema, nodes(pullSchema)])),
    head: z.object({ id: z.string() }),
    /** Null on a server that sets no limit. */
    rateLimit: z.nullable(z.object({ limit: z.number(), remaining: z.number(), resetAt: z.string() })),
  }),
  /** Any other error leaves a null that would pass for "no such request" or "no CI". */
  errors: z.optional(z.array(z.object({ type: z.literal("NOT_FOUND") }))),
});

type Pull = z.infer<typeof pullSchema>;

const FAILURES = ["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE", "CANCELLED", "ACTION_REQUIRED"];
const STATES = { OPEN: "open", CLOSED: "closed", MERGED: "merged" } as const;

function requestOf(pull: Pull): ForgeRequest {
  const commit = pull.commits[0]?.commit;
  const rollup = commit?.statusCheckRollup?.state;
  return {
    number: pull.number,
    url: pull.url,
    state: pull.state === "OPEN" && pull.isDraft ? "draft" : STATES[pull.state],
    branch: pull.headRefName,
    head: pull.headRefOid,
    base: pull.baseRefName,
    mergeCommit: pull.mergeCommit?.oid ?? null,
    checks: !rollup ? null : rollup === "SUCCESS" ? "passed" : FAILURES.includes(rollup) ? "failed" : "pending",
    ownFailures: ownFailures(failuresOf(commit), failuresOf(pull.baseRef?.target)),
    review: reviewOf(pull),
  };
}

function failuresOf(commit: z.infer<typeof checksSchema> | null | undefined): string[] {
  return (commit?.statusCheckRollup?.contexts ?? []).flatMap((check) => {
    const [name, outcome] = "name" in check ? [check.name, check.conclusion] : [check.context, check.state];
    return FAILURES.includes(outcome ?? "") ? name : [];
  });
}

/** GitHub gives a decision only where the base demands reviews. */
function reviewOf({ reviewDecision, latestOpinionatedReviews }: Pull): ForgeRequest["review"] {
  const verdicts = reviewDecision ? [reviewDecision] : (latestOpinionatedReviews ?? []).map(({ state }) => state);
  if (verdicts.includes("CHANGES_REQUESTED")) return "changes-requested";
  if (verdicts.includes("APPROVED")) return "approved";
  return reviewDecision === "REVIEW_REQUIRED" ? "required" : null;
}
