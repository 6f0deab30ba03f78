import type { Project } from "../../config/project";
import { skippedSettings, usableCommands } from "../../config/trust";
import { timeUntil } from "../../platform/children";
import { explain } from "../../platform/errors";
import type { Lease } from "../../state/lease";
import { noteSetup } from "../../state/transitions";
import { takeBaseline } from "../baseline";
import { announce, logFile, runLogged } from "./log";
import { recordTeardownCommands } from "./pending-teardown";
import { type StepContext, stepsFor } from "./steps";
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
  const done = start.setup.tornDown ? [] : [...start.setup.done];
  const steps = stepsFor(project, start, options.preferredPorts).filter(({ title }) => !done.includes(title));
  const { untrusted, warnings } = skippedSettings(project);
  warnings.unshift(...start.setup.warnings);
  const save = (failure?: string) =>
    noteSetup(project, leaseId, { done, warnings: [...new Set(warnings)], failure, untrusted });

  const context: StepContext = {
    lease: start,
    deadline: options.deadline,
    warn: (warning) => warnings.push(warning),
    async run(command, cwd = path) {
      const variables = { ...variablesOf(project, context.lease), GIT_TERMINAL_PROMPT: "0" };
      const failure = await runLogged(project, leaseId, { command, cwd, variables, ...timeUntil(options.deadline) });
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
