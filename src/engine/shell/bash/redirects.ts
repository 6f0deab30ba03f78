import type { HereDoc, Redirection } from "unbash";
import { UNKNOWN } from "../holes";
import type { ProgramResult, Shell } from "../shell";
import { expandQuoted, expandText, expandWords } from "./words";

interface Destination {
  file: string;
  append: boolean;
}

/** Runs `body` with the input that `redirects` give it, and records where its output goes. */
export function withRedirects(
  redirects: readonly Redirection[],
  shell: Shell,
  body: (shell: Shell) => ProgramResult,
): ProgramResult {
  let redirected = shell;
  let stdout: Destination | undefined;
  let diverted = false;
  const others: Destination[] = [];

  for (const redirect of redirects) {
    const { descriptor, operator } = redirect;
    const isInput = operator.startsWith("<");
    const isStandard = !descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === (isInput ? 0 : 1));
    if (isInput) {
      const text = inputOf(redirect, shell);
      if (isStandard) redirected = shell.fed(text);
      else if (descriptor.type === "FileDescriptor") shell.line.files.set(`/dev/fd/${descriptor.value}`, text);
    } else if (redirect.type === "Redirect" && redirect.target) {
      const [file = ""] = expandWords([redirect.target], shell);
      diverted ||= isStandard;
      if (operator === ">&" && /^(\d+-?|-)$/.test(file)) continue;
      const destination = { file, append: operator.endsWith(">>") };
      if (isStandard && !stdout) stdout = destination;
      else others.push(destination);
    }
  }
  if (!diverted && others.length === 0) return body(redirected);

  // Files are opened before the body runs, so a `cd` inside it must not move them.
  const opener = shell.inside(".");
  const { ok, output } = body(redirected);
  if (stdout) write(stdout, output, opener);
  for (const destination of others) write(destination, UNKNOWN, opener);
  return { ok: ok === false ? false : undefined, output: diverted ? "" : output };
}

function write({ file, append }: Destination, content: string, shell: Shell): void {
  if (append) shell.appendFile(file, content);
  else shell.writeFile(file, content);
}

function inputOf(redirect: Redirection, shell: Shell): string {
  if (redirect.type === "HereDoc") return hereDocument(redirect, shell);
  const text = redirect.target ? expandText(redirect.target, shell) : "";
  if (redirect.type === "HereString") return `${text}\n`;
  return shell.readFile(redirect.operator === "<&" ? `/dev/fd/${text}` : text) ?? UNKNOWN;
}

function hereDocument({ body, delimiter, operator }: HereDoc, shell: Shell): string {
  shell.line.budget.spend(body.text.length);
  let text = body.text;
  if (body.parts) text = expandQuoted(body.parts, shell);
  else if (!delimiter?.quoted) text = text.replace(/\\(?:\n|([$`\\]))/g, "$1");
  return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}
