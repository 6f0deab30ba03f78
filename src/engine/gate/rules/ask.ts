import type { Hearing, Ruling } from "../hearing";

/** Where a client cannot put the question to the person, the agent has to. */
export function askThePerson({ agent }: Hearing, subject: string, effect: string, command?: string): Ruling {
  const [decision, remedy] = agent.canAsk
    ? (["ask", command ? `Approve only if you want to run: ${command}` : "Approve only if you want that."] as const)
    : (["deny", command ? `Ask the person to run it themselves: ${command}` : "Ask the person to do it."] as const);
  return { decision, code: "NEEDS_PERSON", subject, why: `This ${effect}, which is the person's decision. ${remedy}` };
}
