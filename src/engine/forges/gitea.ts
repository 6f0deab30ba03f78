// Gitea and Forgejo, through `tea api`. Their API has no batches, so CI and reviews are asked only for open requests.

import * as z from "zod/mini";
import { program } from "../platform/next-action";
import { mapLimited } from "../platform/parallel";
import { isOn, siteOf } from "./address";
import type { ForgeRequest } from "./forge";
import { commitId, oneLine, ownFailures, pickWanted, type Wanted, webUrl } from "./requests";
import { run } from "./run";
import { type Answer, Exchange, type Place, parseJson, type Tool } from "./tool";

const PAGE = 50;
const CALLS_AT_ONCE = 4;

const loginsSchema = z.array(
  z.object({ name: z.string(), url: z.string(), ssh_host: z.optional(z.string()), default: z.unknown() }),
);

export const gitea: Tool = {
  name: "tea",
  hostNames: /(^|\.)(gitea|forgejo)\.|^codeberg\.org$/,
  logIn: (host) => program("tea", "login", "add", "--url", `https://${host}`),

  async locate(address, deadline) {
    const { stdout } = await run("tea", ["login", "list", "--output=json"], { deadline });
    const logins = loginsSchema.safeParse(parseJson(stdout)).data ?? [];
    const segments = address.path.split("/");
    const fitting = logins.filter(({ url, ssh_host = "" }) => {
      const site = siteOf(url);
      if (address.isSsh) return isOn(address, site) || isOn(address, siteOf(ssh_host));
      // A server may live under a path, which is then part of its web addresses.
      return isOn(address, site) && site.pathname.replace(/^\/|\/$/g, "") === segments.slice(0, -2).join("/");
    });
    const login = fitting.find((each) => String(each.default) === "true") ?? fitting[0];
    const host = siteOf(login?.url ?? "")?.host;
    return login && host ? { host, login: login.name, path: segments.slice(-2).join("/") } : undefined;
  },

  connect(place, headPath, timeoutMs) {
    const write = async (method: string, endpoint: string, fields: Record<string, string>) => {
      const exchange = Exchange.forWriting(gitea, place, timeoutMs);
      // tea would split a value on the command line at its commas.
      const flags = Object.keys(fields).map((name) => `--Field=${name}=@${name}`);
      const args = [`--method=${method}`, ...flags, ...targetOf(place, endpoint)];
      return exchange.read(await exchange.api(args, { files: fields }), pullSchema);
    };
    return {
      async look(wanted) {
        const reader = new Reader(new Exchange(gitea, place, timeoutMs), place, headPath);
        const pulls = await reader.pulls(wanted);
        return { requests: await mapLimited(pulls, (pull) => reader.request(pull), CALLS_AT_ONCE) };
      },

      async open({ branch, base, title, body, isDraft }) {
        const head = headPath === place.path ? branch : `${headPath.split("/")[0]}:${branch}`;
        const pull = await write("POST", "/pulls", {
          head,
          base,
          title: (isDraft ? "WIP: " : "") + oneLine(title),
          body,
        });
        return { number: pull.number, url: pull.html_url };
      },

      async changeBase(number, base) {
        await write("PATCH", `/pulls/${number}`, { base });
      },

      headRef: (number) => `refs/pull/${number}/head`,
      showChecks: ({ number }) =>
        program("tea", "pulls", `--login=${place.login}`, `--repo=${place.path}`, `${number}`),
    };
  },
};

function targetOf({ login, path }: Place, endpoint: string): string[] {
  return [`--login=${login}`, `/repos/${path}${endpoint}`];
}

const sideSchema = z.object({
  ref: z.string(),
  label: z.string(),
  sha: z.union([commitId, z.literal("")]),
  repo: z.nullable(z.object({ full_name: z.string() })),
});
const pullSchema = z.object({
  number: z.int(),
  html_url: webUrl,
  state: z.enum(["open", "closed"]),
  draft: z.optional(z.boolean()),
  merged: z.boolean(),
  merge_commit_sha: z.nullable(z.union([commitId, z.literal("")])),
  head: sideSchema,
  base: sideSchema,
});
const statusesSchema = z.pipe(
  z.object({ statuses: z.nullable(z.array(z.object({ context: z.string(), status: z.string() }))) }),
  z.transform(({ statuses }) => statuses ?? []),
);
const reviewsSchema = z.array(
  z.object({
    state: z.string(),
    dismissed: z.boolean(),
    official: z.boolean(),
    user: z.nullable(z.object({ id: z.int() })),
  }),
);

type Pull = z.infer<typeof pullSchema>;
type Statuses = z.infer<typeof statusesSchema>;

/** One look at a repository. What several requests share is asked once. */
class Reader {
  private readonly answers = new Map<string, Promise<Answer>>();

  constructor(
    private readonly exchange: Exchange,
    private readonly place: Place,
    private readonly headPath: string,
  ) {}

  async pulls(wanted: Wanted): Promise<Pull[]> {
    const found = wanted.branches.length > 0 || wanted.numbers.length > 1 ? await this.listed(wanted.branches) : [];
    const unlisted = [...new Set(wanted.numbers).difference(new Set(found.map(({ number }) => number)))];
    const older = await mapLimited(unlisted, (number) => this.find(`/pulls/${number}`, pullSchema), CALLS_AT_ONCE);
    return pickWanted([...found, ...older.filter((pull) => pull !== undefined)], wanted, (pull) =>
      this.ourBranch(pull),
    );
  }

  async request(pull: Pull): Promise<ForgeRequest> {
    const isOpen = pull.state === "open";
    const [statuses, review] = isOpen
      ? await Promise.all([this.statuses(pull.head.sha), this.review(pull)])
      : [[], null];
    const failures = failuresOf(statuses);
    const isPending = statuses.some(({ status }) => status === "pending");
    return {
      number: pull.number,
      url: pull.html_url,
      state: pull.merged ? "merged" : isOpen && pull.draft ? "draft" : pull.state,
      branch: branchOf(pull),
      head: pull.head.sha,
      base: pull.base.ref,
      mergeCommit: pull.merge_commit_sha || null,
      checks: failures.length > 0 ? "failed" : isPending ? "pending" : statuses.length > 0 ? "passed" : null,
      ownFailures: failures.length > 0 ? ownFailures(failures, failuresOf(await this.statuses(pull.base.sha))) : [],
      review,
    };
  }

  /** The list cannot be searched by branch. We read the newest, and then every open one if a branch has none there. */
  private async listed(branches: string[]): Promise<Pull[]> {
    const answer = await this.get(`/pulls?state=all&limit=${PAGE}`);
    const newest = this.exchange.read(answer, z.array(pullSchema));
    const open = new Set(newest.filter(({ state }) => state === "open").map((pull) => this.ourBranch(pull)));
    if (newest.length >= totalOf(answer) || branches.every((branch) => open.has(branch))) return newest;
    return [...newest, ...(await this.everyPage("/pulls?state=open&", z.array(pullSchema)))];
  }

  private ourBranch(pull: Pull): string | undefined {
    // The base's name in the answer is right even after the repository was renamed.
    const ours = this.headPath === this.place.path ? pull.base.repo?.full_name : this.headPath;
    return pull.head.repo?.full_name.toLowerCase() === ours?.toLowerCase() ? branchOf(pull) : undefined;
  }

  private async statuses(commit: string): Promise<Statuses> {
    return commit ? this.everyPage(`/commits/${commit}/status?`, statusesSchema) : [];
  }

  private async review({ number, base }: Pull): Promise<ForgeRequest["review"]> {
    const reviews = await this.everyPage(`/pulls/${number}/reviews?`, reviewsSchema);
    const rules = await this.find(
      `/branches/${encodeURIComponent(base.ref)}`,
      z.object({ required_approvals: z.int() }),
    );
    const needed = rules?.required_approvals ?? 0;
    const verdicts = reviews.filter(({ state }) => state === "APPROVED" || state === "REQUEST_CHANGES");
    const lastOfEach = [...new Map(verdicts.map((review) => [review.user?.id, review])).values()];
    const standing = lastOfEach.filter(({ dismissed, official }) => !dismissed && (official || needed === 0));
    if (standing.some(({ state }) => state === "REQUEST_CHANGES")) return "changes-requested";
    return standing.length < needed ? "required" : standing.length > 0 ? "approved" : null;
  }

  /** `start` ends in `?` or `&`. */
  private async everyPage<Item>(start: string, schema: z.ZodMiniType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const answer = await this.get(`${start}limit=${PAGE}&page=${page}`);
      const more = this.exchange.read(answer, schema);
      items.push(...more);
      if (more.length === 0 || (more.length < PAGE && items.length >= totalOf(answer))) return items;
    }
  }

  private async find<Shape>(endpoint: string, schema: z.ZodMiniType<Shape>): Promise<Shape | undefined> {
    const answer = await this.get(endpoint);
    if (answer.status !== 404) return this.exchange.read(answer, schema);
    // The answer is the same if the whole repository is out of this login's sight.
    this.exchange.read(await this.get(""), z.object({ full_name: z.string() }));
    return undefined;
  }

  private get(endpoint: string): Promise<Answer> {
    return this.answers.getOrInsertComputed(endpoint, () => this.exchange.api(targetOf(this.place, endpoint)));
  }
}

function totalOf({ headers }: Answer): number {
  return Number(headers.get("x-total-count"));
}

/** Once the branch is deleted, only the label has its name. */
function branchOf({ head }: Pull): string {
  return head.ref.startsWith("refs/pull/") ? head.label.replace(/^.*:/, "") : head.ref;
}

function failuresOf(statuses: Statuses): string[] {
  return statuses.filter(({ status }) => status === "failure" || status === "error").map(({ context }) => context);
}
