// The process behind mock.ts. It starts in the sandbox's root, and answers as the forge's condition demands.

import * as fs from "node:fs";
import * as github from "./github-api";
import * as gitlab from "./gitlab-api";
import { forgeState, GITLAB_PORT, TOKEN } from "./mock";

const [kind, folder] = process.argv.slice(2);
const api = { github, gitlab }[kind];
const forge = forgeState(process.cwd());

Bun.serve({
  ...(kind === "github" ? { unix: "api.sock" } : { hostname: "127.0.0.1", port: GITLAB_PORT }),
  async fetch(request) {
    const { pathname } = new URL(request.url);
    if (!pathname.startsWith(`${folder}/`)) return new Response("Not Found", { status: 404 });
    const call = { method: request.method, path: pathname.slice(folder.length) };
    const body = JSON.parse((await request.text()) || "{}");
    const token = request.headers.get("private-token") ?? request.headers.get("authorization")?.split(" ")[1];
    return forge.update((state) => {
      state.calls++;
      if (token !== TOKEN || state.condition === "logged-out") return api.loggedOut();
      if (state.condition === "rate-limited") return api.rateLimited();
      if (state.condition === "slow") return new Promise(() => {});
      if (state.condition === "down") return new Response("<h1>Bad gateway</h1>", { status: 502 });
      if (state.condition === "garbled")
        return Response.json({ data: {}, message: "\u001b[2JSign in to this network" });
      const quota = { limit: 5000, remaining: state.condition === "low-on-quota" ? 3 : 4000, reset: 4102444800 };
      const answer = api.answer({ ...call, body, quota }, state, forge);
      return answer ?? Response.json({ message: "Not Found" }, { status: 404 });
    });
  },
});
fs.writeFileSync("listening", "");
