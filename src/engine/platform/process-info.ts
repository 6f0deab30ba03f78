/** What the system tells of a process. */
export interface ProcessInfo {
  pid: number;
  parentPid: number;
  name: string;
  started: string;
}
