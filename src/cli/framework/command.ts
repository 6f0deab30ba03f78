import { isatty } from "node:tty";
import type { ArgDef, CommandDef, ParsedArgs } from "citty";
import { AGENTS } from "../../agents/registry";
import type { Project } from "../../engine/config/project";
import { type ErrorCode, TreewardError } from "../../engine/platform/errors";
import { openRepository, type Repository } from "../../engine/platform/git/repository";
import { checkName, MANUAL_SESSION } from "../../engine/platform/ids";
import { statePath } from "../../engine/platform/layout";
import { workingFolder } from "../../engine/platform/paths";
import { hasContent } from "../../engine/platform/peek";
import { quote } from "../../engine/platform/text";
import type { Env } from "../../engine/sessions/agent";
import { noteRepository, repositoryThatHad } from "../../engine/state/repositories";
import type { Adapter } from "../../engine/wiring/installer";
import type { CheckedWords } from "./parse";
import { narrator } from "./terminal";

export type Flag = ArgDef & {
  description: string;
  /** May be given several times; the values are in `context.given`. */
  repeatable?: boolean;
  /** What a shell should offer for it. */
  completes?: "lease" | "ended-lease" | "path" | "agent";
};
export type Flags = Record<string, Flag>;

export interface CommandResult {
  /** For `--json`. */
  data: object;
  /** For a person, on stdout. Users' text in it must have been through `printable`. */
  text?: string;
  /** For a person, on stderr. */
  notes?: string[];
  warnings?: string[];
  nextActions?: string[];
  /** The command did part of its job, or found a fault: `data` and `text` are shown, and the exit status is 1. */
  failure?: { code: ErrorCode; message: string };
  /** For commands that pass on another program's exit status. */
  exitCode?: number;
}

/** A citty command, with what our help adds to it. Its `data` is what the strict check of its words found. */
export interface Command extends CommandDef {
  details?: string;
  examples: [string, ...string[]];
  args: Flags;
  /** Describes the program it takes after `--`, if it takes one. */
  trailing?: string;
}

interface Definition<Defined extends Flags> extends Pick<Command, "details" | "examples" | "trailing"> {
  args: Defined;
  run(args: ParsedArgs<Defined>, context: Context): CommandResult | Promise<CommandResult>;
}

export function defineCommand<const Defined extends Flags>({ run, ...described }: Definition<Defined>): Command {
  return {
    ...described,
    async run({ args, data }) {
      const context = createContext(data);
      const result = await Promise.try(() => run(args as ParsedArgs<Defined>, context)).catch(async (error) => {
        throw context.agent ? await (await import("./sandbox")).advisedError(error, context) : error;
      });
      if (context.agent && result.failure)
        result.failure = await (await import("./sandbox")).advisedFailure(result, context);
      context.noteUse();
      return { ...result, warnings: [...new Set([...(result.warnings ?? []), ...context.configWarnings()])] };
    },
  };
}

export const COMMON_FLAGS = {
  project: {
    type: "string",
    valueHint: "DIR",
    completes: "path",
    description: "A folder in the repository (default: the working directory)",
  },
  session: {
    type: "string",
    valueHint: "ID",
    description: "The session (default: TREEWARD_SESSION_ID, then the agent's own, then manual)",
  },
  json: { type: "boolean", description: "Print one JSON object" },
} as const satisfies Flags;

/** What a command knows beyond its own flags. Nothing is read from disk until it is asked for. */
export interface Context extends Pick<CheckedWords, "given" | "trailing"> {
  json: boolean;
  /** `--project`, or the working directory. */
  dir: string;
  /** The agent whose shell we run in, if any. */
  agent: Adapter | undefined;
  /** Its notes go to a terminal that no agent drives. */
  isPersonReading: boolean;
  env: Env;
  /** The session named by `--session` or the environment. */
  namedSession: string | undefined;
  session: string;
  repository(): Promise<Repository>;
  /** The repository with its configuration; a bad configuration is an error, unless `despiteErrors`. */
  project(options?: { despiteErrors: boolean; dir?: string }): Promise<Project>;
  /** What was not followed in the configuration, if the command read it. Every result carries these. */
  configWarnings(): string[];
  /** Puts the project on the list for `list --everywhere`, if the command opened it. */
  noteUse(): void;
}

function createContext({ given, trailing }: CheckedWords): Context {
  const { env } = process;
  const agent = AGENTS.findLast((candidate) => candidate.recognise(env));
  const namedSession = given.session?.[0] || env.TREEWARD_SESSION_ID || agent?.recognise(env)?.sessionId;
  const dir = given.project?.[0] ?? workingFolder();
  let warnings = (): string[] => [];
  let used: Project | undefined;
  return {
    given,
    trailing,
    json: "json" in given,
    dir,
    agent,
    isPersonReading: !agent && isatty(2),
    env,
    namedSession,
    session: checkName("The session id", namedSession ?? MANUAL_SESSION),
    repository: () => repositoryAround(dir),
    configWarnings: () => warnings(),
    noteUse: () => used && !given["dry-run"] && noteRepository(used),
    async project(options) {
      const { configWarnings, projectDespiteErrors, projectOf } = await import("../../engine/config/project");
      const project = (options?.despiteErrors ? projectDespiteErrors : projectOf)(
        await repositoryAround(options?.dir ?? dir),
        narrator.log,
      );
      // Asked at the end, since the command may be the one that gives trust.
      warnings = () => configWarnings(project);
      used = project;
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
  throw new TreewardError("NOT_A_REPOSITORY", `${dir} went when its lease ended.`, [`cd ${quote(former.home)}`]);
}
