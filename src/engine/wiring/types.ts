export type Scope = "local" | "user";

/** How treeward is written into one client's settings. */
export interface AgentWiring {
  /** The client's own folder, in a repository and in the home folder. */
  folder: string;
  /** Whether `path` is a file the client reads hooks from. The gate asks this of every write, so it reads no file. */
  isSettingsFile(path: string): boolean;
}
