import { join } from "node:path";
import type { Project } from "../../config/project";
import { prepareCommands, trustWarnings, usableCommands } from "../../config/trust";
import { timeUntil } from "../../platform/children";
import { explain, TreewardError } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { tryGit } from "../../platform/git/run";
import { readTracked } from "../../platform/git/status";
import { withLock } from "../../platform/lock";
import { working } from "../../platform/progress";
import { printable } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { noteSetup, reservePorts } from "../../state/transitions";
import { checkoutMayDiffer, type FetchWait, takeBaseline } from "../baseline";
import { mayHaveHooks, warningsOfSkippedHooks } from "../checkout-hook";
import { keepingSharedHooks } from "../shared-hooks";
import { RUNTIME_FOLDER, removeCommand, startCommand } from "./container";
import { copyIncluded, includedFiles, includePatterns } from "./include";
import type { LeaseWatch } from "./inputs";
import { watchLease } from "./inputs";
import { foldersFilledBy } from "./installs";
import type { Run } from "./log";
import { announce, logFile, runLogged } from "./log";
import { linkFolders, withoutLinks, writeEnvFile } from "./placed-files";
import { hasContainer, recordTeardownCommands, recordTeardownStep } from "./teardown";
import { choosePorts, variablesOf, withoutLeaseVariables } from "./variables";

/** For a tree that was a spare, in which the `prepare` commands have run. */
export interface HeadStart {
  /** Its baseline holds, unless something else runs in it. */
  hasBaseline: boolean;
}

interface SetupOptions {
  /** Nobody has worked in the tree yet, so all that is in it afterwards came from setup. */
  pristine: boolean;
  /** Changes were copied into it. */
  hasChanges?: boolean;
  headStart?: HeadStart;
  /** When its files stood ready while the spawn waited for a fetch. */
  wait?: FetchWait;
  deadline: number;
  preferredPorts?: Lease["ports"];
  /** The tree is about to go again, so nobody will ask what `prepare` read. */
  isBrief?: boolean;
  onlyPrepares?: boolean;
}

const PREPARING = "prepare with ";

export function isPreparationStep(title: string): boolean {
  return title.startsWith(PREPARING);
}

/** Runs the steps that have not finished, and stops at the first failure, which it leaves in `setup.failure`. */
export async function setUp(project: Project, start: Lease, options: SetupOptions): Promise<Lease> {
  const { leaseId, path } = start;
  const done = start.setup.tornDown ? [] : [...start.setup.done];
  const unfinished = stepsFor(project, start, options).filter(
    ({ title, isPreparation }) => !done.includes(title) && (isPreparation || !options.onlyPrepares),
  );
  const isDoneAhead = ({ isPreparation }: Step) => isPreparation && options.headStart;
  const steps = unfinished.filter((step) => !isDoneAhead(step));
  done.push(...unfinished.filter(isDoneAhead).map(({ title }) => title));
  const aboutTrust = trustWarnings(project);
  const warnings = [
    ...start.setup.warnings.filter((warning) => !start.setup.aboutTrust?.includes(warning)),
    ...aboutTrust,
  ];
  const preparation = steps.filter(({ isPreparation }) => isPreparation);
  const save = (failure?: string) => {
    const isOutdated = start.setup.isOutdated && preparation.some(({ title }) => !done.includes(title));
    return noteSetup(project, leaseId, {
      done,
      warnings: [...new Set(warnings)],
      failure,
      aboutTrust,
      isOutdated: isOutdated || undefined,
    });
  };
  let watch: LeaseWatch | undefined;

  const context: StepContext = {
    lease: start,

    warn: (warning) => warnings.push(warning),
    run: (command, cwd = path, variables = variablesOf(project, context.lease)) =>
      mustRun(
        project,
        leaseId,
        path,
        { command, cwd, variables: { ...variables, ...watch?.variables } },
        options.deadline,
      ),
  };
  let failure: string | undefined;
  using task = working("Setting up");
  for (const [index, step] of steps.entries()) {
    const { title, perform } = step;
    announce(project, leaseId, `[${index + 1}/${steps.length}] ${title}`);
    task?.update(`Setting up, step ${index + 1} of ${steps.length}: ${title}`);
    if (step === preparation[0] && !options.isBrief) watch = await watchLease(project, start, options.pristine);
    try {
      await perform(context);
      if (step === preparation.at(-1)) watch = await watch?.end();
    } catch (error) {
      failure = describeFailure(project, leaseId, title, error);
      break;
    }
    done.push(title);
    context.lease = await save();
  }

  if (options.pristine) warnings.push(...(await warningsOfSkippedHooks(project, path)));
  const { teardown } = usableCommands(project);
  if (teardown) recordTeardownCommands(project, context.lease, teardown);
  const needsBaseline = async () => {
    if (steps.length > 0 || options.hasChanges) return true;
    if (options.headStart?.hasBaseline) return mayHaveHooks(project);
    return unfinished.length > 0 || checkoutMayDiffer(project, start);
  };
  if (options.pristine && !failure && (await needsBaseline())) await takeBaseline(project, start, options.wait);
  return save(failure);
}

/** The steps that need no lease, for a spare. They are logged under its `id`. `watch` is begun just before `prepare`. */
export async function prepareAhead<Watch extends Pick<Run, "variables">>(
  project: Project,
  id: string,
  tree: string,
  deadline: number,
  watch: () => Promise<Watch>,
): Promise<Watch | undefined> {
  let watching: Watch | undefined;
  const run: StepContext["run"] = (command) => {
    const variables = { ...withoutLeaseVariables(project), ...watching?.variables };
    return mustRun(project, id, tree, { command, cwd: tree, variables }, deadline);
  };
  const steps = stepsWithoutLease(project, tree);
  for (const [index, { title, perform, isPreparation }] of steps.entries()) {
    announce(project, id, `[${index + 1}/${steps.length}] ${title}`);
    using _ = working(`Preparing a spare, step ${index + 1} of ${steps.length}: ${title}`);
    if (isPreparation) watching ??= await watch();
    await perform({ run }).catch((error) => {
      throw new TreewardError("SETUP_FAILED", describeFailure(project, id, title, error));
    });
  }
  return watching;
}

async function mustRun(
  project: Project,
  id: string,
  tree: string,
  run: Omit<Run, "timeoutMs">,
  deadline: number,
): Promise<void> {
  const variables = { ...run.variables, GIT_TERMINAL_PROMPT: "0" };
  const failure = await keepingSharedHooks(project, tree, () =>
    runLogged(project, id, { ...run, variables, ...timeUntil(deadline) }),
  );
  if (failure) throw new Error(failure);
}

function describeFailure(project: Project, id: string, title: string, error: unknown): string {
  return `Setup failed at "${title}": ${explain(error).message}. The log is ${logFile(project, id)}`;
}

interface StepContext {
  /** As it is on file now. */
  lease: Lease;
  /** By default in the tree, and with the lease's variables. Throws if the command fails. */
  run(command: Run["command"], cwd?: string, variables?: Run["variables"]): Promise<void>;
  warn(warning: string): void;
}

interface Step {
  /** Once it has finished, a step of the same title is not run again. */
  title: string;
  /** It is one of the `prepare` commands. */
  isPreparation?: boolean;
  perform(context: StepContext): unknown;
}

type Runner = Pick<StepContext, "run">;

function stepsWithoutLease(project: Project, tree: string) {
  const submodules = {
    title: "initialise submodules",
    isPreparation: false,
    perform: ({ run }: Runner) => initialiseSubmodules(project, tree, run),
  };
  const commands = prepareCommands(project).map((command) => ({
    title: PREPARING + command,
    isPreparation: true,
    perform: ({ run }: Runner) => run(command, tree, withoutLeaseVariables(project)),
  }));
  return entryAt(join(tree, ".gitmodules")) ? [submodules, ...commands] : commands;
}

function stepsFor(project: Project, lease: Lease, { pristine, preferredPorts }: SetupOptions): Step[] {
  const { mainCheckout, config } = project;
  const { leaseId, path, gitDir, image, symlinks } = lease;
  const { ports, envFile } = config;
  const { resources = {}, setup = [] } = usableCommands(project);
  const patterns = mainCheckout ? includePatterns(mainCheckout) : [];
  const steps: Step[] = [];
  const add = (title: string, perform: Step["perform"], isPreparation?: boolean) => {
    const repeats = steps.filter((step) => step.title.replace(/ \(again\)/g, "") === title).length;
    steps.push({ title: title + " (again)".repeat(repeats), perform, isPreparation });
  };

  if (symlinks.length > 0)
    add(printable(`link ${symlinks.join(", ")}`), async ({ warn }) => (await linkFolders(project, lease)).map(warn));
  if (mainCheckout && patterns.length > 0) {
    add("copy what .worktreeinclude names", async ({ warn }) => {
      const warnings = await copyIncluded(project, path, await includedFiles(project));
      // Later on, a file that differs is someone's edit.
      if (pristine) warnings.map(warn);
    });
  }
  for (const { title, perform, isPreparation } of stepsWithoutLease(project, path)) {
    add(
      title,
      (context) => (isPreparation ? withoutLinks(lease, context.warn, () => perform(context)) : perform(context)),
      isPreparation,
    );
  }
  if (ports.length > 0) {
    add(`reserve ${ports.join(", ")}`, () =>
      reservePorts(project, leaseId, (locked, current) => choosePorts(locked, current, preferredPorts)),
    );
  }
  if (envFile) {
    add(`write ${[envFile, ...ports].join(" with ")}`, async ({ lease, warn }) => {
      const warning = await writeEnvFile(project, lease, envFile);
      if (warning) warn(warning);
    });
  }
  for (const [name, { create, destroy }] of Object.entries(resources)) {
    add(`create ${name}`, ({ lease, run }) => {
      recordTeardownStep(project, lease, { kind: "resource", name, command: destroy });
      return run(create);
    });
  }
  for (const command of setup)
    add(`run ${command}`, ({ run, warn }) => withoutLinks(lease, warn, () => run(command), foldersFilledBy(command)));
  if (image && gitDir) {
    add(`start a container from ${image}`, async ({ lease, run }) => {
      const remove = removeCommand(project, lease);
      // A start that failed may have left one of that name.
      if (hasContainer(project, leaseId)) await run(remove);
      recordTeardownStep(project, lease, { kind: "container", name: "container", command: remove });
      await run(await startCommand(project, lease, gitDir, image), RUNTIME_FOLDER);
    });
  }
  return steps;
}

/** Whether another setup would run any of the configured commands. */
export function hasCommandsLeft(project: Project, lease: Lease): boolean {
  const done = lease.setup.tornDown ? [] : lease.setup.done;
  const steps = stepsFor(project, lease, { pristine: false, deadline: 0 });
  return steps.some(({ title }) => /^(prepare with|create|run) /.test(title) && !done.includes(title));
}

/** Only those that are still empty: an update would move the others off the commits they are on. */
async function initialiseSubmodules(project: Project, tree: string, run: StepContext["run"]) {
  const { submodules } = await readTracked(tree);
  const empty = submodules.filter((name) => entryAt(join(tree, name)) && !entryAt(join(tree, name, ".git")));
  if (empty.length === 0) return;
  const submodule = (...args: string[]) => ["--literal-pathspecs", "submodule", ...args, "--", ...empty];
  // The first use writes a submodule's URL into the config that all trees share, where parallel setups would collide.
  await withLock(project, "leases", async () => {
    // Without a remote, git resolves a relative URL against the checkout it runs in.
    if (project.mainCheckout) await tryGit(project.mainCheckout, submodule("init"));
    await tryGit(tree, submodule("init"));
  });
  await run({ git: submodule("update", "--init", "--recursive") });
}
