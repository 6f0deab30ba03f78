import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { clientEnv } from "./client";

/**
 * Runs an interactive client in tmux, and has `visit` play the person once `ready` is on the screen.
 * `play(conversation, story)` has the client's model play a story.
 */
export async function inTerminal(box, { argv, env, cwd = box.repo, ready, model, play }, visit) {
  const tmux = (...args) => {
    const line = ["tmux", "-S", join(box.root, "tmux"), "-f", "/dev/null", ...args];
    const { stdout, stderr, exitCode } = box.exec(line, { cwd, env: clientEnv(box, env) });
    if (exitCode !== 0) throw new Error(`tmux ${args[0]} failed: ${stderr}`);
    return stdout;
  };
  tmux("new-session", "-d", "-x", "200", "-y", "50", ...argv, ";", "set", "remain-on-exit", "on");
  const pid = Number(tmux("display-message", "-p", "#{pane_pid}"));

  const person = {
    screen: () => tmux("capture-pane", "-p"),
    press: (...keys) => void tmux("send-keys", ...keys),

    sees: (text) =>
      eventually(async () => {
        if (person.screen().includes(text)) return;
        await Bun.sleep(100);
        throw new Error(`No "${text}" in:\n${person.screen()}`);
      }, 60_000),

    async type(text) {
      person.press("-l", text);
      // An Enter that comes with the text counts as pasted.
      await Bun.sleep(700);
      person.press("Enter");
    },

    /** Resolves to the story's outcome, and so never if the person cuts the story short. */
    async prompt(story, task = "") {
      const conversation = model.converse();
      const [outcome] = await Promise.all([play(conversation, story), person.type(task + conversation.tag)]);
      return outcome;
    },

    /** Gives a prompt, and resolves once the model has been asked. It never answers. */
    promptInVain: () => new Promise((resolve) => person.prompt(() => new Promise(() => resolve()))),

    /** From now on, the model's API answers with this error. */
    breakModel: (message) => model.refuse(message),

    /** The whole group, since launchers start the real client as a child. */
    kill() {
      if (tmux("display-message", "-p", "#{pane_dead}").trim() === "0") process.kill(-pid, "SIGKILL");
    },
  };

  try {
    await person.sees(ready);
    return await visit(person);
  } finally {
    person.kill();
    tmux("kill-server");
  }
}
