// Bun fetches each platform's runtime from the npm registry.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../../scripts/compile";
import { signatureFault } from "../../scripts/release/signature";
import { PROJECT_DIR, sandbox } from "../support/sandbox";

test("the Windows build, which is the largest, is within the size limit", async () => {
  const outfile = join(sandbox().root, "treeward.exe");
  await compile({ outfile, target: "bun-windows-x64" });
  expect(Bun.file(outfile).size).toBeWithin(1, 100_000_000);
});

test("the x64 build for macOS is signed page for page, and a changed byte is noticed", () => {
  const { root } = sandbox();
  const release = Bun.spawnSync([process.execPath, "run", "release", "macos-x64", "--out", root], { cwd: PROJECT_DIR });
  expect(`${release.stdout}${release.stderr}`).toContain("signature checked");

  Bun.spawnSync(["sh", "-c", "tar -xzf *.tar.gz"], { cwd: root });
  const executable = readFileSync(join(root, "treeward"));
  executable[1_000_000] ^= 1;
  expect(signatureFault(executable)).toMatch(/wrong for 1 of \d+ pages/);
});
