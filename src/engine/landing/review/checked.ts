// Whether a candidate's last check still applies to what it would bring now.

import type { Project } from "../../config/project";
import { borrowedTips } from "../../lineage/borrowed";
import type { CheckResult } from "../check-results";
import { checkResults, recipeOfChecks } from "../check-results";
import { checksFor } from "../check-source";
import type { Memory } from "./answers";
import type { Measured } from "./conflicts";

/** As `--json` shows it for a lease. */
export interface CheckView extends Pick<CheckResult, "at" | "log"> {
  status: "passed" | "failed" | "stale";
}

export class LastChecks {
  private readonly results: CheckResult[];
  private readonly recipes = new Map<string, Promise<string | undefined>>();

  /** `trees` remembers what each contribution gives together with its target. */
  constructor(
    private readonly project: Project,
    private readonly trees: Memory<string>,
  ) {
    this.results = checkResults(project);
  }

  /** Undefined for one that has never been checked. */
  async of(measured: Measured): Promise<CheckView | undefined> {
    const { kind, lease, branch, standing } = measured.contribution.candidate;
    const own = this.results.findLast(
      (one) => one.leaseId === lease.leaseId && (kind !== "kept" || one.branch === branch),
    );
    if (!own) return undefined;
    const [tree, recipe] = await Promise.all([this.treeOf(measured), this.recipeFor(standing.target ?? "")]);
    const current = this.results.findLast((one) => one.tree === tree && one.recipe === recipe);
    const { at, log } = current ?? own;
    return { status: current ? (current.passed ? "passed" : "failed") : "stale", at, log };
  }

  private treeOf({ contribution, commit }: Measured): Promise<string> {
    const { fronts, borrowed } = contribution.candidate;
    const key = [commit, ...fronts, ...borrowedTips(borrowed)].join(" ");
    return this.trees.getOrFind(key, async () => (await contribution.combined()).tree ?? "in conflict");
  }

  /** Undefined if the checks are not trusted. */
  private recipeFor(target: string): Promise<string | undefined> {
    return this.recipes.getOrInsertComputed(target, () =>
      checksFor(this.project, target).then(
        ({ project }) => recipeOfChecks(project),
        () => undefined,
      ),
    );
  }
}
