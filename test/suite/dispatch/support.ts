export const dispatchArgs = (rid, ...flags) => [
  ...["sub-agent", "dispatch", "--rid", rid],
  ...(flags.includes("--role") ? [] : ["--role", "dev"]),
  ...(flags.some((flag) => flag.startsWith("--prompt")) ? [] : ["--prompt", `Do ${rid}.`]),
  ...flags,
];

export const finalizeArgs = (outcome, ...flags) => ["sub-agent", "finalize", "--outcome", outcome, ...flags];

export const dispatchEvents = (box) =>
  box
    .events()
    .filter(({ category }) => category === "dispatch")
    .map(({ detail }) => detail);
