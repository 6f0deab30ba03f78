import type { HasState } from "../../engine/platform/layout";
import { type Dispatch, findDispatch } from "../../engine/sessions/dispatch/records";
import type { Context } from "../framework/context";
import type { Flags } from "../framework/flags";

export const DISPATCH_FLAGS = {
  dispatch: { type: "positional", required: false, description: "Its id or rid (default: your own)" },
  "dispatch-id": { type: "string", valueHint: "ID", description: "The same, as a flag" },
  rid: { type: "string", valueHint: "RID", description: "The request it is for" },
  role: { type: "string", valueHint: "ROLE", description: "Its role, where a request has several" },
} as const satisfies Flags;

type Named = Partial<Record<keyof typeof DISPATCH_FLAGS, string>>;

export function dispatchNamed(state: HasState, args: Named, { env, dir, session }: Context): Dispatch {
  const { rid, role } = args;
  const name = args.dispatch || args["dispatch-id"] || (rid ? undefined : env.TREEWARD_DISPATCH_ID);
  return findDispatch(state, { name, rid, role, sessionId: session, dir });
}
