import { expect } from "bun:test";
import { BINARY, eventually } from "../../support/sandbox";

export const KEYS = { down: "\x1b[B", enter: "\r", escape: "\x1b", ctrlC: "\x03", ctrlD: "\x04" };
export const ERASE_LINE = "\r\x1b[K";

/** Starts a program on a pseudo-terminal. `output` is all that it has written there. */
export function onTerminal(box, argv, { cwd = box.repo, env = {}, cols = 80 } = {}) {
  const chunks = [];
  const closed = Promise.withResolvers();
  const terminal = { cols, rows: 24, data: (_, bytes) => chunks.push(Buffer.from(bytes)), exit: closed.resolve };
  const child = Bun.spawn(argv, { cwd, env: { ...box.env, TERM: "xterm", NO_COLOR: "1", ...env }, terminal });
  const session = {
    child,
    get output() {
      return Buffer.concat(chunks).toString();
    },
    shows: (text) => eventually(() => expect(session.output).toMatch(text)),
    type: (keys) => child.terminal.write(keys),
    async ended() {
      await Promise.all([child.exited, closed.promise]);
      child.terminal.close();
      return { exitCode: child.exitCode, signal: child.signalCode, output: session.output };
    },
  };
  return session;
}

export const treewardOnTerminal = (box, args, options = {}) => onTerminal(box, [BINARY, ...args], options);
