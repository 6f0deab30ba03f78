import type { Repository } from "../platform/git/repository";
import { printable } from "../platform/text";
import { looseningsIn } from "./declared";
import { configFiles } from "./files";
import { type Config, mergeConfig } from "./merge";
import { invalid, salvageConfigFile } from "./read";
import { acceptedSettings, ignoredWarnings } from "./trust";

/** `home` is the folder with the repository's file. */
export function loadConfig(repository: Repository, home = repository.home): Config {
  const files = configFiles(home);
  const [user, theirs] = [salvageConfigFile(files.user), salvageConfigFile(files.repository)];
  const loosenings = looseningsIn(theirs.content, user.content);
  const isAccepted = loosenings.length > 0 ? acceptedSettings(repository) : undefined;
  for (const { setting, leaveOut } of loosenings) if (!isAccepted?.(setting)) leaveOut();
  return {
    ...mergeConfig(user.content, theirs.content),
    loosenings: loosenings.map(({ setting }) => setting),
    problems: [...user.problems, ...theirs.problems],
  };
}

/** A repository with its configuration: what most of the engine works on. */
export interface Project extends Repository {
  config: Config;
  /** Says what is going on. The engine prints nothing itself. */
  narrate(line: string): void;
  /** Who acts, as the log names them. Default: treeward itself. */
  actor?: string;
  /** The caller has logged the operation already, so its parts get no entries of their own. */
  isWithinOperation?: boolean;
}

export function projectOf(repository: Repository, narrate?: Project["narrate"]): Project {
  const project = projectDespiteErrors(repository, narrate);
  if (project.config.problems.length > 0) throw invalid(project.config.problems);
  return project;
}

/**
 * For work that a typo must not block, such as a restore. A wrong key is left out, and so is all of a file that
 * cannot be parsed. `configWarnings` tells of them.
 */
export function projectDespiteErrors(repository: Repository, narrate: Project["narrate"] = () => {}): Project {
  return { ...repository, config: loadConfig(repository), narrate };
}

/** Warns of wrong and untrusted settings. Skipped commands are left to the warnings of each lease. */
export function configWarnings(project: Project): string[] {
  const problems = project.config.problems.map((problem) => `${printable(problem)} That was left out.`);
  return [...problems, ...ignoredWarnings(project)];
}
