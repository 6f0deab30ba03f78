import type { FileEdit } from "../sessions/agent";
import type { Hearing, Ruling } from "./hearing";
import { judgeFence } from "./rules/fence";
import { judgeProtected } from "./rules/protected-files";

export async function judgeEdits(hearing: Hearing, edits: FileEdit[]): Promise<Ruling | undefined> {
  const fenced = await judgeFence(hearing, edits);
  return fenced ?? judgeProtected(hearing, edits);
}
