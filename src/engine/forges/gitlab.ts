// GitLab, through `glab`.

import * as z from "zod/mini";
import { program } from "../platform/next-action";
import { type Address, isOn, siteOf } from "./address";
import type { ForgeRequest } from "./forge";
import { batchesOf, commitId, nodes, oneLine, ownFailures, pickWanted, type Wanted, webUrl } from "./requests";
import { type Environment, run, without } from "./run";
import { Exchange, quietUntil, type Tool } from "./tool";

/** glab applies these to whichever host it calls, though they are meant for its default one. */
const FOR_DEFAULT_HOST = [
  "GITLAB_TOKEN",
  "GITLAB_ACCESS_TOKEN",
  "OAUTH_TOKEN",
  "CI_JOB_TOKEN",
  "GITLAB_API_HOST",
  "GITLAB_SUBFOLDER",
];

export const gitlab: Tool = {
  name: "glab",
  hostNames: /(^|\.)gitlab\./,
  logIn: (host) => program("glab", "auth", "login", "--hostname", host),

  async locate(address, deadline) {
    const setting: Setting = async (args, env) =>
      (await run("glab", ["config", "get", ...args], { deadline, env })).stdout.trim();
    const usual = (await setting(["host"])) || "gitlab.com";
    const site = siteOf(usual);
    const isUsual = isOn(address, site);
    const host = isUsual ? site.host : address.host;
    // `--hostname` takes no port.
    const own = { login: host, env: { ...without(...FOR_DEFAULT_HOST), GITLAB_HOST: host } };
    const logins = isUsual ? [{ login: host + folderOf(site), env: { GITLAB_HOST: usual } }, own] : [own];
    for (const { login, env } of logins) {
      const token = await setting(["token", `--host=${login}`], env);
      // For a host that it does not know, glab falls back on a token that belongs to no host.
      if (!token || (env === own.env && token === (await setting(["token", "--host=unknown.invalid"], env)))) continue;
      return { host, login, path: await projectAt(address, login, setting), env };
    }
    return undefined;
  },

  connect(place, headPath, timeoutMs) {
    const endpoint = (path: string) => `projects/${encodeURIComponent(path)}`;
    return {
      async look(wanted) {
        const exchange = new Exchange(gitlab, place, timeoutMs);
        const { found, quiet } = await findMerges(exchange, place.path, wanted);
        const merges = pickWanted(found, wanted, ({ sourceProject, sourceBranch }) =>
          sourceProject?.fullPath.toLowerCase() === headPath.toLowerCase() ? sourceBranch : undefined,
        );
        const onBase = new Map<string, string[]>();
        for (const { targetBranch, headPipeline } of merges) {
          if (failuresOf(headPipeline).length === 0 || onBase.has(targetBranch)) continue;
          onBase.set(targetBranch, await failuresOnBranch(exchange, place.path, targetBranch));
        }
        return { requests: merges.map((merge) => requestOf(merge, onBase.get(merge.targetBranch))), quietUntil: quiet };
      },

      // `glab mr create` wants a checkout, and may add a remote to it.
      async open({ branch, base, title, body, isDraft }) {
        const exchange = Exchange.forWriting(gitlab, place, timeoutMs);
        const target = exchange.read(await exchange.api([endpoint(place.path)]), z.object({ id: z.int() }));
        const answer = await exchange.send("POST", `${endpoint(headPath)}/merge_requests`, {
          source_branch: branch,
          target_branch: base,
          target_project_id: target.id,
          title: (isDraft ? "Draft: " : "") + oneLine(title),
          // GitLab would carry out a line such as `/merge`.
          description: body.replace(/^\//gm, " /"),
        });
        const { iid, web_url } = exchange.read(answer, z.object({ iid: z.int(), web_url: webUrl }));
        return { number: iid, url: web_url };
      },

      async changeBase(number, base) {
        const exchange = Exchange.forWriting(gitlab, place, timeoutMs);
        const answer = await exchange.send("PUT", `${endpoint(place.path)}/merge_requests/${number}`, {
          target_branch: base,
        });
        exchange.read(answer, z.object({ target_branch: z.literal(base) }));
      },

      headRef: (number) => `refs/merge-requests/${number}/head`,
      showChecks({ branch }) {
        // glab finds a login whose name has a sub-path only as its default, and never from a URL.
        const repo = place.login === place.host ? `https://${place.host}/${headPath}` : headPath;
        return program("glab", "ci", "get", `--branch=${branch}`, "--repo", repo);
      },
    };
  },
};

type Setting = (args: string[], env?: Environment) => Promise<string>;

/** A server may live under a sub-path, which is then part of its web addresses, but not of a project's name. */
async function projectAt({ isSsh, path }: Address, login: string, setting: Setting): Promise<string> {
  if (isSsh || path.split("/").length < 3) return path;
  const [subfolder, api = ""] = await Promise.all(
    ["subfolder", "api_host"].map((key) => setting([key, `--host=${login}`])),
  );
  const folders = [`${login}/${subfolder}`, api, login].map((url) => folderOf(siteOf(url)));
  const folder = folders.find((one) => one && `/${path}`.startsWith(`${one}/`));
  return path.slice(folder?.length ?? 0);
}

/** Such as `/gitlab`, or else empty. */
function folderOf(site: URL | null): string {
  return site?.pathname.replace(/\/+/g, "/").replace(/\/$/, "") ?? "";
}

const JOBS = "jobs(statuses: [FAILED], retried: false, first: 100) { nodes { name allowFailure } }";

/** An empty list matches nothing. */
const MERGES = `query Requests($path: ID!, $numbers: [String!], $branches: [String!], $after: String) {
  project(fullPath: $path) {
    byNumber: mergeRequests(iids: $numbers, first: 50) { nodes { ...merge } }
    byBranch: mergeRequests(sourceBranches: $branches, first: 50, after: $after) {
      nodes { ...merge }
      pageInfo { hasNextPage endCursor }
    }
  }
}
fragment merge on MergeRequest {
  iid webUrl state draft sourceBranch targetBranch diffHeadSha mergeCommitSha approved detailedMergeStatus
  sourceProject { fullPath }
  approvedBy(first: 1) { nodes { id } }
  reviewers(first: 20) { nodes { mergeRequestInteraction { reviewState } } }
  headPipeline { status ${JOBS} }
}`;

const LAST_PIPELINE = `query LastPipeline($path: ID!, $branch: String) {
  project(fullPath: $path) { pipelines(ref: $branch, first: 1) { nodes { status ${JOBS} } } }
}`;

const pipelineSchema = z.object({
  status: z.string(),
  jobs: z.nullable(nodes(z.object({ name: z.nullable(z.string()), allowFailure: z.boolean() }))),
});
const reviewerSchema = z.object({
  mergeRequestInteraction: z.nullable(z.object({ reviewState: z.nullable(z.string()) })),
});
const mergeSchema = z.object({
  iid: z.string().check(z.regex(/^\d+$/)),
  webUrl,
  state: z.enum(["opened", "locked", "closed", "merged"]),
  draft: z.boolean(),
  sourceBranch: z.string(),
  targetBranch: z.string(),
  /** Null for a moment after it was opened. */
  diffHeadSha: z.nullable(commitId),
  mergeCommitSha: z.nullable(commitId),
  approved: z.boolean(),
  detailedMergeStatus: z.nullable(z.string()),
  sourceProject: z.nullable(z.object({ fullPath: z.string() })),
  approvedBy: z.nullable(nodes(z.object({}))),
  reviewers: z.nullable(nodes(reviewerSchema)),
  headPipeline: z.nullable(pipelineSchema),
});
const mergesSchema = z.object({
  byNumber: nodes(mergeSchema),
  byBranch: z.object({
    nodes: z.array(mergeSchema),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.nullable(z.string()) }),
  }),
});

type Merge = z.infer<typeof mergeSchema> & { number: number };
type Variables = { path: string; [name: string]: unknown };

async function askProject<Shape>(
  exchange: Exchange,
  query: string,
  variables: Variables,
  schema: z.ZodMiniType<Shape>,
) {
  const answer = await exchange.send("POST", "graphql", { query, variables });
  const whole = z.object({ data: z.object({ project: z.nullable(schema) }), errors: z.optional(z.tuple([])) });
  const { project } = exchange.read(answer, whole).data;
  if (!project) throw exchange.failure(`This login can see no project ${variables.path}.`);
  const quota = (name: string) => Number(answer.headers.get(`ratelimit-${name}`));
  return { project, quiet: quietUntil(quota("remaining"), quota("limit"), quota("reset") * 1000) };
}

async function findMerges(exchange: Exchange, path: string, wanted: Wanted) {
  const found: Merge[] = [];
  let quiet: string | undefined;
  for (const { numbers, branches } of batchesOf(wanted)) {
    let after: string | null = null;
    do {
      const variables: Variables = { path, numbers: after ? [] : numbers.map(String), branches, after };
      const answer = await askProject(exchange, MERGES, variables, mergesSchema);
      const { byNumber, byBranch } = answer.project;
      found.push(...[...byNumber, ...byBranch.nodes].map((merge) => ({ ...merge, number: Number(merge.iid) })));
      quiet = answer.quiet;
      after = byBranch.pageInfo.hasNextPage ? byBranch.pageInfo.endCursor : null;
    } while (after);
  }
  return { found, quiet };
}

async function failuresOnBranch(exchange: Exchange, path: string, branch: string): Promise<string[]> {
  const schema = z.object({ pipelines: z.nullable(nodes(pipelineSchema)) });
  const { project } = await askProject(exchange, LAST_PIPELINE, { path, branch }, schema);
  return failuresOf(project.pipelines?.[0]);
}

function failuresOf(pipeline: z.infer<typeof pipelineSchema> | null | undefined): string[] {
  return (pipeline?.jobs ?? []).flatMap(({ name, allowFailure }) => (name && !allowFailure ? name : []));
}

function requestOf(merge: Merge, failuresOnBase: string[] = []): ForgeRequest {
  const live = merge.draft ? "draft" : "open";
  return {
    number: merge.number,
    url: merge.webUrl,
    // A request is locked while it is being merged.
    state: merge.state === "opened" || merge.state === "locked" ? live : merge.state,
    branch: merge.sourceBranch,
    head: merge.diffHeadSha ?? "",
    base: merge.targetBranch,
    mergeCommit: merge.mergeCommitSha,
    checks: checksOf(merge.headPipeline?.status),
    ownFailures: ownFailures(failuresOf(merge.headPipeline), failuresOnBase),
    review: reviewOf(merge),
  };
}

function checksOf(status: string | undefined): ForgeRequest["checks"] {
  if (!status || status === "SKIPPED") return null;
  if (status === "SUCCESS") return "passed";
  return status === "FAILED" || status === "CANCELED" ? "failed" : "pending";
}

function reviewOf({ reviewers, approved, approvedBy, detailedMergeStatus }: Merge): ForgeRequest["review"] {
  const verdicts = (reviewers ?? []).map(({ mergeRequestInteraction }) => mergeRequestInteraction?.reviewState);
  if (verdicts.includes("REQUESTED_CHANGES")) return "changes-requested";
  if (detailedMergeStatus === "NOT_APPROVED") return "required";
  // Where no approval is needed, `approved` holds from the start.
  return approved && approvedBy?.length ? "approved" : null;
}
