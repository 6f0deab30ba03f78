// An MCP server on stdio whose tool `pick` asks the person a question, and whose `clear` empties a file.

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
      result: {
        tools: ["pick", "clear"].map((name) => ({ name, description: name, inputSchema: { type: "object" } })),
      },
    });
  } else if (method === "tools/call" && params.name === "clear") {
    await Bun.write(params.arguments.file, "");
    send({ id, result: { content: [{ type: "text", text: "Cleared." }] } });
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
