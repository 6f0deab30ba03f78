// Needs exfat-fuse, exfatprogs and the right to mount.

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_DIR, sandbox } from "../support/sandbox";

const canMount = Bun.which("mount.exfat-fuse") && ["/dev/fuse", "/dev/loop-control"].every(existsSync);

test.skipIf(!canMount)("the tests of letter case pass on a file system that ignores it", () => {
  const box = sandbox();
  box.sh(
    "truncate -s 200M image && mkfs.exfat image && mkdir disk && mount -o loop -t exfat-fuse image disk",
    box.root,
  );
  try {
    const env = { ...process.env, TMPDIR: join(box.root, "disk") };
    const run = box.exec([process.execPath, "test", "./test/smoke/letter-case.test.ts"], { cwd: PROJECT_DIR, env });
    expect(run.stderr).toMatch(/ [1-9]\d* pass\n[\s\S]* 0 fail\n/);
  } finally {
    box.sh("umount --lazy disk", box.root);
  }
});
