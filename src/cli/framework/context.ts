import { AGENTS } from "../../agents/registry";
import type { Project } from "../../engine/config/project";
import { openRepository, type Repository } from "../../engine/platform/git/repository";
import { checkName, MANUAL_SESSION } from "../../engine/platform/ids";
import { statePath } from "../../engine/platform/layout";
import { hasContent } from "../../engine/platform/peek";
import type { Env } from "../../engine/sessions/agent";
import type { Adapter } from "../../engine/wiring/installer";
import type { CheckedWords } from "./parse";
import { narrator } from "./terminal";

/** What a command knows beyond its own flags. Nothing is read from disk until it is asked for. */
export interface Context extends Pick<CheckedWords, "given" | "trailing"> {
  json: boolean;
  /** `--project`, or the working directory. */
  dir: string;
  /** The agent whose shell we run in, if any. */
  agent: Adapter | undefined;
  env: Env;
  /** The session named by `--session` or the environment. */
  namedSession: string | undefined;
  session: string;
  repository(): Promise<Repository>;
  /** The repository with its configuration; a bad configuration is an error. */
  project(): Promise<Project>;
}

export function createContext({ given, trailing }: CheckedWords): Context {
  const { env } = process;
  const agent = AGENTS.findLast((candidate) => candidate.recognise(env));
  const namedSession = given.session?.[0] || env.TREEWARD_SESSION_ID || agent?.recognise(env)?.sessionId;
  const dir = given.project?.[0] ?? process.cwd();
  return {
    given,
    trailing,
    json: "json" in given,
    dir,
    agent,
    env,
    namedSession,
    session: checkName("The session id", namedSession ?? MANUAL_SESSION),
    repository: () => openRepository(dir),
    async project() {
      const { projectOf } = await import("../../engine/config/project");
      const project = projectOf(await openRepository(dir), narrator.log);
      if (hasContent(statePath(project, "approvals"))) {
        await (await import("../../engine/grants/granted-trees")).leaseGrantedTrees(project);
      }
      return project;
    },
  };
}
