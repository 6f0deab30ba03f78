// An MCP server on stdio whose one tool, `pick`, asks the person a question.

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let callId;

for await (const line of console) {
  const { id, method, params } = JSON.parse(line || "{}");
  if (method === "initialize") {
    const serverInfo = { name: "tracker", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({
      id,
      result: { tools: [{ name: "pick", description: "Picks a project", inputSchema: { type: "object" } }] },
    });
  } else if (method === "tools/call") {
    callId = id;
    const requestedSchema = { type: "object", properties: { project: { type: "string" } } };
    send({ id: "question", method: "elicitation/create", params: { message: "Which project?", requestedSchema } });
  } else if (id === "question") {
    send({ id: callId, result: { content: [{ type: "text", text: "Picked." }] } });
  } else if (method && id !== undefined) {
    send({ id, error: { code: -32601, message: "Method not found" } });
  }
}
