import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT_DIR } from "../../support/sandbox";

const PAGES = ["README.md", "CHANGELOG.md", ...new Bun.Glob("docs/*.md").scanSync(PROJECT_DIR)];
const proseOf = (file) => readFileSync(file, "utf8").replace(/^```.*?^```/gms, "");
const anchorsOf = (file) =>
  Array.from(proseOf(file).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("every link in %s leads somewhere", (page) => {
  const file = join(PROJECT_DIR, page);
  const links = Array.from(proseOf(file).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, link]) => link);
  const isBroken = (link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(file), path) : file;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  expect(links.filter(isBroken)).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const readme = proseOf(join(PROJECT_DIR, "README.md"));
  expect(PAGES.slice(1).filter((page) => !readme.includes(`](${page.replaceAll("\\", "/")})`))).toEqual([]);
});
