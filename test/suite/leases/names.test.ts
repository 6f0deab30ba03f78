import { describe, expect, test } from "bun:test";
import { project } from "./support";

describe("a rid that is also the start of another lease's id", () => {
  function lookalikes() {
    const box = project();
    const other = box.spawn("other");
    return { box, other, lease: box.spawn(other.leaseId.slice(0, 4)) };
  }

  test("names its own lease after that has ended", () => {
    const { box, other, lease } = lookalikes();
    for (const _ of [1, 2]) expect(box.must("release", lease.rid).lease.leaseId).toBe(lease.leaseId);
    expect(box.attempt("renew", lease.rid).code).toBe("LEASE_NOT_FOUND");
    expect(box.must("status", other.leaseId.slice(0, 5)).lease).toMatchObject({ rid: "other", status: "active" });
  });

  test("does not restore the other", () => {
    const { box, lease } = lookalikes();
    box.must("release", "other");
    expect(box.must("restore", lease.rid).lease.leaseId).toBe(lease.leaseId);
    expect(box.leases()).toHaveLength(1);
  });
});

test("a rid is never read as the start of a dispatch's id", () => {
  const box = project();
  const dispatch = (rid, role) =>
    box.data(["sub-agent", "dispatch", "--rid", rid, "--role", role, "--prompt", "p", "--isolation", "none"]);
  const rid = dispatch("other", "qa").dispatchId.slice(0, 4);
  dispatch(rid, "dev");
  expect(box.json(["sub-agent", "heartbeat", rid, "--role", "qa"]).code).toBe("DISPATCH_NOT_FOUND");
});

test("a branch names the lease that has it checked out, before the one that it was made for", () => {
  const box = project();
  const [first, second] = [box.spawn("first"), box.spawn("second")];
  box.sh("git switch -qc elsewhere", first.path);
  expect(box.must("status", "agent/first").lease.rid).toBe("first");
  box.sh("git switch -q agent/first", second.path);
  expect(box.must("status", "agent/first").lease.rid).toBe("second");
});
