// The part of GitLab's API that treeward uses, with the names and values that GitLab's source gives them.

import { UPSTREAM } from "./mock";

const UPSTREAM_ID = 7;
/** Small, so that a few requests take several pages. */
const PAGE = 3;
const REVIEW_STATES = { approved: "APPROVED", "changes-requested": "REQUESTED_CHANGES" };

export const loggedOut = () => Response.json({ errors: [{ message: "Invalid token" }] }, { status: 401 });

export const rateLimited = () => new Response("Retry later\n", { status: 429 });

export function answer({ method, path, body, quota }, state, forge) {
  if (path === "/api/graphql") {
    const operation = OPERATIONS[/^query (\w+)/.exec(body.query)[1]];
    const project = body.variables.path === UPSTREAM ? operation(body.variables, state, forge) : null;
    const headers = Object.entries(quota).map(([name, value]) => [`ratelimit-${name}`, String(value)]);
    return Response.json({ data: { project } }, { headers });
  }
  const [project, collection, number] = path.replace("/api/v4/projects/", "").split("/").map(decodeURIComponent);
  if (method === "GET" && project === UPSTREAM && !collection) return Response.json({ id: UPSTREAM_ID });
  if (collection !== "merge_requests") return undefined;
  if (method === "POST" && body.target_project_id === UPSTREAM_ID) {
    const { source_branch: branch, target_branch: base, title, description } = body;
    const isDraft = title.startsWith("Draft:");
    const request = forge.open(state, { from: project, branch, base, title, body: description, isDraft });
    if (!request) return Response.json({ message: ["Another open merge request already exists"] }, { status: 409 });
    return Response.json({ iid: request.number, web_url: urlOf(request) }, { status: 201 });
  }
  const request = state.requests[number - 1];
  if (method !== "PUT" || project !== UPSTREAM || !request) return undefined;
  request.base = body.target_branch;
  return Response.json({ iid: request.number, target_branch: request.base });
}

const OPERATIONS = {
  Requests({ numbers, branches, after }, { requests, checks }) {
    const all = requests.toReversed().map((request) => mergeOf(request, checks));
    const named = all.filter(({ sourceBranch }) => branches.includes(sourceBranch));
    const end = Number(after) + PAGE;
    return {
      byNumber: { nodes: all.filter(({ iid }) => numbers.includes(iid)) },
      byBranch: {
        nodes: named.slice(end - PAGE, end),
        pageInfo: { hasNextPage: end < named.length, endCursor: String(end) },
      },
    };
  },

  LastPipeline({ branch }, { checks }, forge) {
    const pipeline = pipelineOf(checks[forge.tipOf(UPSTREAM, branch)]);
    return { pipelines: { nodes: pipeline ? [pipeline] : [] } };
  },
};

const urlOf = ({ number }) => `https://gitlab.localhost/${UPSTREAM}/-/merge_requests/${number}`;

function mergeOf(request, checks) {
  const isApproved = request.review === "approved";
  const approved = isApproved || request.base !== "main";
  const reviewer = { mergeRequestInteraction: { reviewState: REVIEW_STATES[request.review] ?? "UNREVIEWED" } };
  return {
    iid: String(request.number),
    webUrl: urlOf(request),
    state: request.state === "open" ? "opened" : request.state,
    draft: request.isDraft,
    sourceBranch: request.branch,
    targetBranch: request.base,
    diffHeadSha: request.head,
    mergeCommitSha: request.mergeCommit ?? null,
    approved,
    detailedMergeStatus: request.state !== "open" ? "NOT_OPEN" : approved ? "MERGEABLE" : "NOT_APPROVED",
    sourceProject: { fullPath: request.from },
    approvedBy: { nodes: isApproved ? [{ id: "gid://gitlab/User/2" }] : [] },
    reviewers: { nodes: [reviewer] },
    headPipeline: pipelineOf(checks[request.head]),
  };
}

/** With its failed jobs alone, as we ask for it. */
function pipelineOf(checks) {
  if (!checks) return null;
  const failed = Object.keys(checks).filter((name) => checks[name] === "failed");
  const status = failed.length > 0 ? "FAILED" : Object.values(checks).includes("pending") ? "RUNNING" : "SUCCESS";
  return { status, jobs: { nodes: failed.map((name) => ({ name, allowFailure: false })) } };
}
