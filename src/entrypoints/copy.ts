import { copyShare } from "../engine/tree/setup/copy-share";
import { answer } from "./io";

/** One part of a large copy, for the treeward that started us. */
export default async function copy(): Promise<number> {
  await answer(JSON.stringify(copyShare(await Bun.stdin.json()) ?? null));
  return 0;
}
