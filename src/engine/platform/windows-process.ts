// Asks Windows itself about a process. PowerShell could tell the same, but would have to be started for each question.

import { dlopen } from "bun:ffi";
import { win32 } from "node:path";
import type { ProcessInfo } from "./process-info";

const QUERY_LIMITED_INFORMATION = 0x1000;
const STILL_ACTIVE = 259n;
const LONGEST_PATH = 32_768;

const kernel = dlopen("kernel32.dll", {
  OpenProcess: { args: ["u32", "i32", "u32"], returns: "ptr" },
  GetProcessTimes: { args: ["ptr", "ptr", "ptr", "ptr", "ptr"], returns: "i32" },
  QueryFullProcessImageNameW: { args: ["ptr", "u32", "ptr", "ptr"], returns: "i32" },
  CloseHandle: { args: ["ptr"], returns: "i32" },
}).symbols;
const { NtQueryInformationProcess } = dlopen("ntdll.dll", {
  NtQueryInformationProcess: { args: ["ptr", "u32", "ptr", "u32", "ptr"], returns: "i32" },
}).symbols;

export function describeWindowsProcess(pid: number): ProcessInfo | undefined {
  const handle = kernel.OpenProcess(QUERY_LIMITED_INFORMATION, 0, pid);
  if (!handle) return undefined;
  const [basics, created, unused] = [new BigUint64Array(6), new BigUint64Array(1), new BigUint64Array(1)];
  const [image, length] = [Buffer.alloc(2 * LONGEST_PATH), Uint32Array.of(LONGEST_PATH)];
  const isAnswered =
    NtQueryInformationProcess(handle, 0, basics, basics.byteLength, null) === 0 &&
    kernel.GetProcessTimes(handle, created, unused, unused, unused) &&
    kernel.QueryFullProcessImageNameW(handle, 0, image, length);
  kernel.CloseHandle(handle);

  // The fields of PROCESS_BASIC_INFORMATION. A process that has ended can be opened while anyone holds a handle to it.
  const [exitStatus = 0n, , , , , parentPid] = basics;
  if (!isAnswered || BigInt.asUintN(32, exitStatus) !== STILL_ACTIVE) return undefined;
  const name = win32.basename(image.toString("utf16le", 0, 2 * (length[0] ?? 0)));
  // In whole microseconds, as the records of earlier releases have it.
  return { pid, parentPid: Number(parentPid), name, started: `${(created[0] ?? 0n) / 10n}0` };
}
