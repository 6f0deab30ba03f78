import { basename } from "node:path";
import type { Hearing } from "./hearing";

const STATE_FOLDER = /[/\\]treeward([/\\]|$)/;

/** From the text alone: whether `path` could be our state, or a client's settings or the folder that holds them. */
export function mayBeProtected({ agents, location }: Hearing, path: string): boolean {
  const ownPart =
    location?.checkout && path.startsWith(location.checkout) ? path.slice(location.checkout.length) : path;
  if (STATE_FOLDER.test(ownPart) || (location && path.startsWith(location.stateDir))) return true;
  return agents.some(({ wiring }) => wiring.isSettingsFile(path) || basename(path) === wiring.folder);
}
