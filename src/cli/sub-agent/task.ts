import { explain } from "../../engine/platform/errors";
import { decodeText } from "../../engine/platform/text";
import { usage } from "../framework/parse";

export async function readTask(prompt: string | undefined, file: string | undefined): Promise<string> {
  if ((prompt === undefined) === (file === undefined)) throw usage("Give the task by --prompt or by --prompt-file");
  const task = file === undefined ? prompt : await readFile(file);
  if (!task?.trim()) throw usage("The task is empty");
  return task.replaceAll("\r\n", "\n");
}

async function readFile(file: string): Promise<string> {
  try {
    return decodeText(await (file === "-" ? Bun.stdin : Bun.file(file)).bytes());
  } catch (error) {
    throw usage(`--prompt-file cannot be read (${explain(error).message})`);
  }
}
