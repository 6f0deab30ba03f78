import { isatty } from "node:tty";
import { AGENTS } from "../../agents/registry";
import type { Project } from "../../engine/config/project";
import { agentActor, PERSON } from "../../engine/history/actors";
import { migrateState } from "../../engine/migration/migrate";
import { TreewardError } from "../../engine/platform/errors";
import { canonical } from "../../engine/platform/files";
import { locate } from "../../engine/platform/git/locate";
import type { Repository } from "../../engine/platform/git/repository";
import { openRepository } from "../../engine/platform/git/repository";
import { checkName, MANUAL_SESSION } from "../../engine/platform/ids";
import { statePath } from "../../engine/platform/layout";
import type { NextAction } from "../../engine/platform/next-action";
import { type CommandLine, program, spell } from "../../engine/platform/next-action";
import { workingFolder } from "../../engine/platform/paths";
import { hasContent } from "../../engine/platform/peek";
import type { Env } from "../../engine/sessions/agent";
import { addresserFor } from "../../engine/state/names";
import { noteRepository, repositoryThatHad } from "../../engine/state/repositories";
import type { Adapter } from "../../engine/wiring/installer";
import type { CheckedWords } from "./parse";
import { narrator } from "./terminal";
import type { Group } from "./tree";

/** What a command knows beyond its own flags. Nothing is read from disk until it is asked for. */
export interface Context extends Pick<CheckedWords, "given" | "trailing"> {
  /** The whole table, for the commands that are about commands. */
  commands: Group;
  json: boolean;
  /** `--project`, or the working directory. */
  dir: string;
  /** The agent whose shell we run in, if any. */
  agent: Adapter | undefined;
  /** Stderr is a terminal, and we do not run in an agent's shell. */
  isPersonReading: boolean;
  /** The function from `shell-init` has called us, and can change its shell's folder. */
  isInShellFunction: boolean;
  env: Env;
  /** The session named by `--session` or the environment. */
  namedSession: string | undefined;
  session: string;
  repository(): Promise<Repository>;
  /** The repository with its configuration; a bad configuration is an error, unless `despiteErrors`. */
  project(options?: { despiteErrors: boolean; dir?: string }): Promise<Project>;
  /** Warnings about ignored settings, if the command read the configuration. Every result carries them. */
  configWarnings(): string[];
  /** Puts the project on the list for `list --everywhere`, if the command opened it. */
  noteUse(): void;
  /** Words a next step for the repository that the command opened. Call it once the command has done its work. */
  spell(action: NextAction): string;
}

export function createContext({ given, trailing }: CheckedWords, commands: Group): Context {
  const { env } = process;
  const agent = AGENTS.findLast((candidate) => candidate.recognise(env));
  const namedSession = given.session?.[0] || env.TREEWARD_SESSION_ID || agent?.recognise(env)?.sessionId;
  const dir = given.project?.[0] ?? workingFolder();
  let warnings = (): string[] => [];
  let used: Project | undefined;
  let addressed = (line: CommandLine) => line;
  const open = async (folder: string) => {
    const repository = await repositoryAround(folder);
    if (given.project && !(await standsIn(repository))) repository.projectFlag = repository.mainDir;
    addressed = addresserFor(repository);
    return repository;
  };
  const isInShellFunction = Boolean(env.TREEWARD_SHELL);
  // The programs that we start have no such function around them.
  delete env.TREEWARD_SHELL;
  return {
    given,
    trailing,
    commands,
    json: "json" in given,
    dir,
    agent,
    isPersonReading: !agent && isatty(2),
    isInShellFunction,
    env,
    namedSession,
    session: checkName("The session id", namedSession ?? MANUAL_SESSION),
    repository: () => open(dir),
    spell: (action) => (typeof action === "string" ? action : spell(addressed(action))),
    configWarnings: () => warnings(),
    noteUse: () => used && !given["dry-run"] && noteRepository(used),
    async project(options) {
      const { configWarnings, projectDespiteErrors, projectOf } = await import("../../engine/config/project");
      const project = (options?.despiteErrors ? projectDespiteErrors : projectOf)(
        await open(options?.dir ?? dir),
        narrator.log,
      );
      // Asked at the end, since the command may be the one that gives trust.
      warnings = () => configWarnings(project);
      used = project;
      project.actor = agent || namedSession ? agentActor({ sessionId: this.session }) : PERSON;
      await migrateState(project);
      if (!given["dry-run"] && hasContent(statePath(project, "approvals"))) {
        await (await import("../../engine/grants/granted-trees")).leaseGrantedTrees(project);
      }
      return project;
    },
  };
}

async function repositoryAround(dir: string): Promise<Repository> {
  const former = await repositoryThatHad(dir);
  if (!former) return openRepository(dir);
  throw new TreewardError("NOT_A_REPOSITORY", `${dir} went when its lease ended.`, [program("cd", former.home)]);
}

async function standsIn({ commonDir }: Repository): Promise<boolean> {
  const here = await locate(canonical(workingFolder()));
  return here !== undefined && canonical(here.commonDir) === commonDir;
}
