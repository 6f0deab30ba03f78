// Written by `treeward hooks install --agent opencode`, which replaces any change made here.
// It hands OpenCode's hooks to treeward and carries out the answers. All that is decided is decided there.

import { execFile } from "node:child_process";

const INSTALL = { binary: "treeward", strict: false };

/** Resolves to treeward's answer: `{ deny }`, `{ context }`, `{ root }`, `{ variables }`, `{ failure }` or `{}`. */
function call(command, payload, env) {
  return new Promise((resolve, reject) => {
    const ended = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const options = { timeout: 600_000, windowsHide: true, env: { ...process.env, ...env } };
    const { stdin } = execFile(INSTALL.binary, [...command, "--agent", "opencode"], options, ended);
    // A treeward that does not read its input has failed, and `ended` hears of that.
    stdin?.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((stdout) => JSON.parse(stdout || "{}"))
    .catch((error) => ({ failure: `treeward failed: ${error.message}` }));
}

/** A rule such as "ask" is short for `{ "*": "ask" }`. */
const inFull = (rules) => (typeof rules === "string" ? { "*": rules } : rules);

export const Treeward = async ({ client, directory }) => {
  /** By session id: that id after those of its parents, what it was told at its start, and what it has yet to hear. */
  const [lineages, briefings, news] = [new Map(), new Map(), new Map()];
  /** By session id, for each turn under way: how it would end if it ended now, and the prompts that it has open. */
  const turns = new Map();
  let lastEvent = Promise.resolve();
  let asksForVariables = false;

  async function lineageOf(id) {
    if (!lineages.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      lineages.set(id, [...(parent ? await lineageOf(parent) : []), id]);
    }
    return lineages.get(id);
  }

  async function relay(command, hook, id, fields) {
    return call(command, { hook, directory, sessions: id ? await lineageOf(id) : [], ...fields });
  }

  /** OpenCode does not wait for its events to be handled, and treeward must get them in order. */
  function report(hook, id, fields) {
    const send = () => relay(["session", "hook"], hook, id, fields);
    lastEvent = lastEvent.then(send, send);
    return lastEvent;
  }

  /** No event marks every start, so a session starts when it is first heard of. */
  function briefingOf(id) {
    if (!briefings.has(id)) {
      beginTurn(id);
      briefings.set(id, report("start", id));
    }
    return briefings.get(id);
  }

  function beginTurn(id) {
    if (!turns.has(id)) turns.set(id, { outcome: {}, requests: new Map() });
  }

  /** The person is shown the oldest first. */
  function reportRequests(id, { requests }) {
    const [request] = requests.values();
    return report(request ? "asked" : "answered", id, { request });
  }

  /** Idleness ends a sub-agent, which a later task may start again. For a main session it only ends a turn. */
  function endTurn(id, { outcome }) {
    const isSubAgent = lineages.get(id)?.length > 1;
    turns.delete(id);
    if (isSubAgent) briefings.delete(id);
    return report(isSubAgent ? "stop" : "idle", id, outcome);
  }

  return {
    async config(config) {
      const { root, hasVariables } = await report("config");
      asksForVariables = hasVariables;
      if (!root) return;
      const permission = inFull(config.permission) ?? {};
      const folders = inFull(permission.external_directory) ?? {};
      folders[root] ??= "allow";
      config.permission = { ...permission, external_directory: folders };
    },

    async "chat.message"({ sessionID }, { parts = [] } = {}) {
      beginTurn(sessionID);
      await briefingOf(sessionID);
      await report("prompt", sessionID, { prompt: parts.find((part) => part.text && !part.synthetic)?.text });
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID) return;
      const { context } = await briefingOf(sessionID);
      if (context) system.push(context);
    },

    async "shell.env"({ sessionID, cwd = directory }, { env }) {
      if (sessionID) env.TREEWARD_OPENCODE_SESSIONS = (await lineageOf(sessionID)).join(" ");
      if (asksForVariables) Object.assign(env, (await call(["session", "env", "--project", cwd], {}, env)).variables);
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      beginTurn(sessionID);
      const { deny, failure, context } = await relay(["gate", "enforce"], "tool", sessionID, { tool, callID, args });
      if (deny || (failure && INSTALL.strict)) throw new Error(deny ?? failure);
      if (context) news.set(sessionID, [...(news.get(sessionID) ?? []), context]);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      const { context } = tool === "task" ? await report("task", sessionID, { args, task: result?.metadata }) : {};
      if (typeof result?.output !== "string") return;
      result.output = [result.output, ...(news.get(sessionID) ?? []), ...(context ? [context] : [])].join("\n\n");
      news.delete(sessionID);
    },

    async event({ event: { type, properties } }) {
      const { part, error, sessionID = part?.sessionID } = properties ?? {};
      const turn = turns.get(sessionID);
      if (!turn) return;
      switch (type) {
        case "message.part.updated":
          // Only the model's text has a time. Some may follow an interruption.
          if (part.type === "text" && part.time?.end && !turn.hasFailed) turn.outcome = { message: part.text };
          return;
        case "permission.asked":
        case "question.asked":
          turn.requests.set(properties.id, properties);
          return reportRequests(sessionID, turn);
        case "permission.replied":
        case "question.replied":
        case "question.rejected":
          // A refusal ends the turn, unless it came with advice.
          if (properties.reply === "reject" || type === "question.rejected") turn.outcome = { isCutShort: true };
          turn.requests.delete(properties.requestID);
          return reportRequests(sessionID, turn);
        case "session.error":
          // After an overflow, the turn goes on with a summary.
          turn.hasFailed = error?.name !== "ContextOverflowError";
          turn.outcome = {
            isCutShort: true,
            message: error?.name === "MessageAbortedError" ? "" : error?.data?.message,
          };
          return;
        case "session.idle":
          return endTurn(sessionID, turn);
      }
    },

    async dispose() {
      await Promise.all([...briefings.keys()].map((id) => report("stop", id)));
    },
  };
};
