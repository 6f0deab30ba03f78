import type { Decision } from "../../grants/decision";

/** What one rule says of a command line, before it has changed anything. */
export interface RuleResult {
  decision: Decision | undefined;
  /**
   * The rule's effects, for a line that no rule denies. `asks` means that the person may still refuse it.
   * It returns a denial if another call has taken what it counted on.
   */
  commit?(asks: boolean): Promise<Decision | undefined>;
}
