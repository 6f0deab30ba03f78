import type { Project } from "../../config/project";
import { currentFailure, readySpares } from "../../lifecycle/spares/refill";
import { spareActions } from "../../lifecycle/spares/retire";
import { treeward } from "../../platform/next-action";
import { printable } from "../../platform/text";
import { spellIn } from "../../state/names";
import { type Check, ok, warn } from "../../wiring/check";

export function checkSpares(project: Project): Check[] {
  const faults = spareActions(project).map(({ kind, name, reason, perform }) => {
    const fix = perform ? treeward("prune") : "Run treeward where that can be seen, or wait seven days";
    return warn("spares", `${kind === "link" ? `Lease ${name}` : `Spare ${name} is left over`}: ${reason}.`, fix);
  });
  const failure = currentFailure(project);
  if (failure) {
    const detail = `No spare could be made, and none is tried before ${failure.retryAt}. ${printable(failure.message)}`;
    faults.push(warn("spares", detail, `Remove the cause, then run: ${spellIn(project, treeward("warm"))}`));
  }
  const wanted = project.config.spares;
  return faults.length > 0 || wanted === 0
    ? faults
    : [ok("spares", `${readySpares(project).length} of ${wanted} ready`)];
}
