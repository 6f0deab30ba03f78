import { afterAll, setDefaultTimeout } from "bun:test";
import { occupantFinder, stopOccupants } from "../../src/engine/platform/occupants";
import { scratchFolders } from "./sandbox";

// Only a guard against hangs: no test measures time. Without --parallel, Bun applies it to the first file alone, so
// the scripts pass --timeout as well.
setDefaultTimeout(180_000);

// With --parallel this runs after each file, when treeward's background jobs may still be about to write in a folder.
afterAll(async () => {
  const occupantsOf = occupantFinder();
  await Promise.all(scratchFolders.filter((folder) => occupantsOf(folder)?.length).map(stopOccupants));
  for (const folder of scratchFolders) Bun.spawnSync(["rm", "-rf", folder]);
});
