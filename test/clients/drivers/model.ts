import { Conversation } from "./conversation";

/**
 * A model's API on loopback. `wire` knows one vendor's format:
 *   isTurn(path, body)   whether the request asks for an agent's next turn
 *   read(body)           `prompts`, what the user said, and `results`, each tool's text by call id
 *   events(calls, body)  the stream that makes those calls, or that ends the turn when there are none
 *   aside(path, body)    the answer to any other request, such as a token count or a title
 */
export function serveModel(wire) {
  const conversations = [];
  let refusal;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const path = new URL(request.url).pathname;
      const body = await request.json().catch(() => ({}));
      if (!wire.isTurn(path, body)) return wire.aside?.(path, body) ?? new Response("not scripted", { status: 404 });
      if (refusal)
        return Response.json({ error: { type: "invalid_request_error", message: refusal } }, { status: 400 });

      const { prompts, results } = wire.read(body);
      const asked = textIn(prompts);
      // A sub-agent may be shown its parent's prompt as well as its own.
      const conversation = conversations.findLast(({ tag }) => asked.includes(tag));
      const calls = (await conversation?.receive({ results, context: textIn(body) })) ?? [];
      return eventStream(wire.events(calls, body));
    },
  });

  return {
    url: server.url.origin,
    converse() {
      const conversation = new Conversation();
      conversations.push(conversation);
      return conversation;
    },
    /** Every turn from now on fails with this message. */
    refuse(message) {
      refusal = message;
    },
    [Symbol.dispose]: () => void server.stop(true),
  };
}

export function eventStream(events) {
  const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  return new Response(events.map(frame).join(""), { headers: { "content-type": "text/event-stream" } });
}

/** Every string in a JSON value, a line each. */
export function textIn(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textIn).filter(Boolean).join("\n") : "";
}
