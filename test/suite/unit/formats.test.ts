import { expect, test } from "bun:test";
import { join } from "node:path";
import { PROJECT_DIR } from "../../support/sandbox";

const read = (path) => Bun.file(join(PROJECT_DIR, path)).text();

test.each([
  ["error code", "platform/errors.ts", /type ErrorCode =[^;]+/],
  ["gate code", "grants/decision.ts", /type GateCode =[^;]+/],
  ["part of the state folder", "platform/layout.ts", /const LAYOUT =[^;]+/],
])("docs/formats.md describes every %s", async (_, file, declaration) => {
  const page = await read("docs/formats.md");
  const [list] = declaration.exec(await read(`src/engine/${file}`));
  const names = [...list.matchAll(/"(.+?)"/g)].map(([, name]) => name);
  expect(names).not.toBeEmpty();
  expect(names.filter((name) => !page.includes(`\`${name}\``) && !page.includes(`\`${name}/`))).toEqual([]);
});
