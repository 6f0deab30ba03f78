import type { Repository } from "../platform/git/repository";
import { type Config, loadConfig } from "./config";

/** A repository with its configuration: what most of the engine works on. */
export interface Project extends Repository {
  config: Config;
  /** Says what is going on. The engine prints nothing itself. */
  narrate(line: string): void;
}

export function projectOf(repository: Repository, narrate: Project["narrate"] = () => {}): Project {
  return { ...repository, config: loadConfig(repository.home), narrate };
}
