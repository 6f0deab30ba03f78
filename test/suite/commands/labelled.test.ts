import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { mayMatter } from "../../../src/engine/gate/commands/prefilter";
import { dialectOf, FIXTURES, labelled, verdict } from "./reading";

describe.each(readdirSync(FIXTURES).filter((file) => file.endsWith(".jsonl")))("%s", (file) => {
  for (const { command, expect: label } of labelled(file)) {
    test(`${label}: ${JSON.stringify(command)}`, () => {
      expect(verdict(command, { dialect: dialectOf(file) })).toBe(label);
      if (label === "governed") expect(mayMatter(command)).toBe(true);
    });
  }
});
