import { afterAll, setDefaultTimeout } from "bun:test";
import { scratchFolders } from "./sandbox";

// Only a guard against hangs: no test measures time. Bun applies it to the first file alone, so the scripts pass
// --timeout as well.
setDefaultTimeout(180_000);

afterAll(() => {
  for (const folder of scratchFolders) Bun.spawnSync(["rm", "-rf", folder]);
});
