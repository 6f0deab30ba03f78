import type { Project } from "../../config/project";
import { UNTRUSTED_WARNING, untrustedWarnings, usableCommands } from "../../config/trust";
import { explain } from "../../platform/errors";
import type { Lease } from "../../state/lease";
import { updateLease } from "../../state/store";
import { takeBaseline } from "../baseline";
import { announce, logFile, runLogged } from "./log";
import { recordTeardownCommands } from "./pending-teardown";
import { type StepContext, stepsFor } from "./steps";
import { TORN_DOWN } from "./teardown";
import { variablesOf } from "./variables";

interface SetupOptions {
  /** Nobody has worked in the tree yet, so all that is in it afterwards came from setup. */
  pristine: boolean;
  deadline: number;
  preferredPorts?: Lease["ports"];
}

/** Runs the steps that have not finished, and stops at the first failure, which it leaves in `setup.failure`. */
export async function setUp(project: Project, start: Lease, options: SetupOptions): Promise<Lease> {
  const { leaseId, path } = start;
  const done = start.setup.done.filter((title) => title !== TORN_DOWN);
  const steps = stepsFor(project, start, options.preferredPorts).filter(({ title }) => !done.includes(title));
  const warnings = start.setup.warnings.filter((warning) => warning !== UNTRUSTED_WARNING);
  warnings.push(...untrustedWarnings(project));
  const save = (failure?: string) =>
    updateLease(project, leaseId, { setup: { done, warnings: [...new Set(warnings)], failure } });

  const context: StepContext = {
    lease: start,
    warn: (warning) => warnings.push(warning),
    async run(command, cwd = path) {
      const variables = { ...variablesOf(project, context.lease), GIT_TERMINAL_PROMPT: "0" };
      const timeoutMs = Math.max(1, options.deadline - Date.now());
      const failure = await runLogged(project, leaseId, { command, cwd, variables, timeoutMs });
      if (failure) throw new Error(failure);
    },
  };
  let failure: string | undefined;
  for (const [index, { title, perform }] of steps.entries()) {
    announce(project, leaseId, `[${index + 1}/${steps.length}] ${title}`);
    try {
      await perform(context);
    } catch (error) {
      failure = `Setup failed at "${title}": ${explain(error).message}. The log is ${logFile(project, leaseId)}`;
      break;
    }
    done.push(title);
    context.lease = await save();
  }

  const { teardown } = usableCommands(project);
  if (teardown) recordTeardownCommands(project, context.lease, teardown);
  if (options.pristine && steps.length > 0 && !failure) await takeBaseline(project, leaseId, path);
  return save(failure);
}
