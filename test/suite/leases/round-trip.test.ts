import { test } from "bun:test";
import fc from "fast-check";
import { step } from "./steps";
import { expectRoundTrip, project } from "./support";

test("release --force, then restore, gives back the same files, index and HEAD", () => {
  const property = fc.property(fc.array(step, { minLength: 6, maxLength: 16 }), (steps) => {
    const box = project();
    const lease = box.spawn();
    box.sh("tee README.md src/app.py <<< trunk; git commit -qam trunk");
    box.exec(["bash", "-c", steps.join("\n")], { cwd: lease.path });
    expectRoundTrip(box, lease);
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.TREEWARD_TEST_RUNS ?? 25), endOnFailure: true });
});
