// The part of GitHub's API that treeward and `gh pr create` use, with the names and values of its published schema.

import { UPSTREAM } from "./mock";

const CONCLUSIONS = { passed: "SUCCESS", failed: "FAILURE", pending: null };
const DECISIONS = { approved: "APPROVED", "changes-requested": "CHANGES_REQUESTED" };

export const loggedOut = () => Response.json({ message: "Bad credentials" }, { status: 401 });

export const rateLimited = () =>
  Response.json({ errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded for user ID 1." }] });

export function answer({ method, path, body, quota }, state, forge) {
  if (path === "/graphql") {
    const operation = OPERATIONS[/^\s*(?:query|mutation) (\w+)/m.exec(body.query)?.[1]];
    return operation && Response.json(operation({ ...body, quota }, state, forge));
  }
  const request = state.requests[new RegExp(`^/repos/${UPSTREAM}/pulls/(\\d+)$`).exec(path)?.[1] - 1];
  if (method !== "PATCH" || !request) return undefined;
  request.base = body.base;
  return Response.json({ number: request.number, base: { ref: request.base } });
}

const OPERATIONS = {
  Requests({ query, variables, quota }, state, forge) {
    const [base, errors] = [{}, []];
    const pull = (request) => pullOf(request, state, forge);
    for (const [, alias, number] of query.matchAll(/(\w+): pullRequest\(number: (\d+)\)/g)) {
      const request = state.requests[number - 1];
      base[alias] = request ? pull(request) : null;
      const message = `Could not resolve to a PullRequest with the number of ${number}.`;
      if (!request) errors.push({ type: "NOT_FOUND", path: ["base", alias], message });
    }
    for (const [, alias, variable] of query.matchAll(/(\w+): pullRequests\(headRefName: \$(\w+)/g)) {
      const named = state.requests.filter(({ branch }) => branch === variables[variable]);
      base[alias] = { nodes: named.toReversed().map(pull) };
    }
    const data = {
      base: `${variables.owner}/${variables.name}` === UPSTREAM ? base : null,
      head: { id: `${variables.headOwner}/${variables.headName}` },
      rateLimit: { limit: quota.limit, remaining: quota.remaining, resetAt: new Date(quota.reset * 1000) },
    };
    return errors.length > 0 ? { data, errors } : { data };
  },

  RepositoryInfo({ variables: { owner, name } }) {
    const about = { viewerPermission: "WRITE", defaultBranchRef: { name: "main" } };
    return { data: { repository: { id: `${owner}/${name}`, name, owner: { login: owner }, ...about } } };
  },

  PullRequestForBranch: () => ({
    data: { repository: { pullRequests: { nodes: [] }, defaultBranchRef: { name: "main" } } },
  }),

  PullRequestCreate({ variables: { input } }, state, forge) {
    const [branch, owner] = input.headRefName.split(":").toReversed();
    const { baseRefName: base, title, body, draft: isDraft } = input;
    const request = forge.open(state, { from: owner ? `${owner}/app` : UPSTREAM, branch, base, title, body, isDraft });
    if (!request) return { errors: [{ type: "UNPROCESSABLE", message: "A pull request already exists." }] };
    return { data: { createPullRequest: { pullRequest: { id: `PR_${request.number}`, url: urlOf(request) } } } };
  },
};

const urlOf = ({ number }) => `http://github.localhost/${UPSTREAM}/pull/${number}`;

function pullOf(request, { checks }, forge) {
  const verdict = DECISIONS[request.review];
  return {
    number: request.number,
    url: urlOf(request),
    state: request.state.toUpperCase(),
    isDraft: request.isDraft,
    headRefName: request.branch,
    headRefOid: request.head,
    baseRefName: request.base,
    reviewDecision: request.base === "main" ? (verdict ?? "REVIEW_REQUIRED") : null,
    headRepository: { id: request.from },
    mergeCommit: request.mergeCommit ? { oid: request.mergeCommit } : null,
    latestOpinionatedReviews: { nodes: verdict ? [{ state: verdict }] : [] },
    commits: { nodes: [{ commit: commitOf(checks[request.head]) }] },
    baseRef: { target: commitOf(checks[forge.tipOf(UPSTREAM, request.base)]) },
  };
}

/** Every other check is a commit status, the older kind. */
function commitOf(checks) {
  if (!checks) return { statusCheckRollup: null };
  const outcomes = Object.values(checks);
  const state = outcomes.includes("failed") ? "FAILURE" : outcomes.includes("pending") ? "PENDING" : "SUCCESS";
  const nodes = Object.entries(checks).map(([name, outcome], index) =>
    index % 2
      ? { context: name, state: CONCLUSIONS[outcome] ?? "PENDING" }
      : { name, conclusion: CONCLUSIONS[outcome] },
  );
  return { statusCheckRollup: { state, contexts: { nodes } } };
}
