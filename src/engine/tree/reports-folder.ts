/** Relative to the top of a checkout. Apart from reports.ts, so that the gate can know it without loading that. */
export const REPORTS_FOLDER = ".treeward/_runtime";
