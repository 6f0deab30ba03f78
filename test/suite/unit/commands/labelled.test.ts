import { describe, expect, test } from "bun:test";
import { mayMatter } from "../../../../src/engine/shell/prefilter";
import { dialectOf, FILES, labelled, verdict } from "./reading";

describe.each(FILES)("%s", (file) => {
  for (const { command, expect: label } of labelled(file)) {
    test(`${label}: ${JSON.stringify(command)}`, () => {
      expect(verdict(command, { dialect: dialectOf(file) })).toBe(label);
      if (label === "governed") expect(mayMatter(command)).toBe(true);
    });
  }
});
