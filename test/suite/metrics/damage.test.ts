import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { sandbox } from "../../support/sandbox";
import { event, lease, lineOf, streamPath, writeStream } from "./streams";

const spawn = lineOf("s", lease(0, "spawn", "a"));
const release = lineOf("s", lease(1, "release", "a"));

function metricsOf(content) {
  const box = sandbox();
  box.write(streamPath(box, "s"), content);
  return box.json(["lease-metrics", "--session", "s"]);
}

test.each([
  ["a BOM", `\ufeff${spawn}\n${release}\n`],
  ["CRLF", `${spawn}\r\n${release}\r\n`],
  ["blank lines", `\n${spawn}\n \t\n\n${release}\n\n`],
  ["no last newline", `${spawn}\n${release}`],
  ["unknown fields", `${spawn}\n${lineOf("s", { ...lease(1, "release", "a", { mood: 1 }), host: "x" })}\n`],
  ["an unknown category", `${spawn}\n${lineOf("s", event(1, "weather", {}))}\n${release}\n`],
])("a stream with %s reads like a clean one", (_name, content) => {
  expect(metricsOf(content)).toMatchObject({ data: { counts: { spawn: 1, release: 1 } }, warnings: [] });
});

test.each([
  ["a torn line", spawn.slice(0, 70)],
  ["zeros from a crash", "\0".repeat(200_000)],
  ["JSON that is no event", "null"],
  ["an unknown kind", lineOf("s", lease(0, "constructor", "b"))],
  ["a time that is none", lineOf("s", { ...lease(0, "spawn", "b"), ts: "yesterday" })],
  ["a newer format", lineOf("s", { ...lease(0, "spawn", "b"), schemaVersion: 2 })],
])("%s is skipped and counted, in the middle and at the end", (_name, line) => {
  const { data, warnings } = metricsOf([spawn, line, release, line].join("\n"));
  expect(data).toMatchObject({ counts: { spawn: 1, release: 1 }, skippedLines: 2 });
  expect(warnings).toEqual([expect.stringMatching(/^Skipped 2 lines.*slices\.jsonl:2\.$/)]);
});

test("lines and characters that straddle the reader's chunks stay whole", () => {
  const box = sandbox();
  const rid = "木".repeat(150);
  const events = Array.from({ length: 2000 }, (_, index) => lease(index, "spawn", `l${index}`, { rid }));
  writeStream(box, "s", events);
  expect(box.data(["lease-stats"])).toMatchObject({ skippedLines: 0, perRid: [{ rid, count: 2000 }] });
});

test("a stream that cannot be read is named, and the others are still counted", () => {
  const box = sandbox();
  writeStream(box, "good", [lease(0, "spawn", "a")]);
  mkdirSync(`${streamPath(box, "bad")}/folder`, { recursive: true });
  expect(box.json(["audit", "metrics"])).toMatchObject({
    data: { events: 1 },
    warnings: [expect.stringContaining(`${streamPath(box, "bad")} could not be read`)],
  });
});

test("no report lets a control character through", () => {
  const box = sandbox();
  const hostile = "x\x1b[2J\x07\r\x9b\u202e";
  const named = { rid: hostile, role: hostile, isolation: hostile, reason: hostile };
  const events = [
    lease(0, "spawn", hostile, named),
    lease(1, "spawn", "b", named),
    event(2, "gate", { kind: "deny", code: hostile, subject: hostile }),
    event(3, hostile, { kind: hostile }),
  ];
  box.write(streamPath(box, "s"), events.map((event) => lineOf(hostile, event)).join("\n"));
  const reports = ["lease-metrics", "lease-metrics --all-sessions", "audit metrics", "audit log"];
  for (const report of [...reports, "lease-stats", "lease-stats --format prometheus"]) {
    const { stdout, stderr } = box.run(report.split(" "));
    expect(stdout).toContain("u001b");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});
