import { readGateRules } from "../../config/gate-rules";
import type { Decision } from "../../grants/decision";
import { SPAWN_COMMAND } from "../../grants/demand";
import type { Location } from "../../platform/git/locate";
import { repositoryAt } from "../../platform/git/repository";

/** A model may call a skill by its bare name, or with a leading slash. */
export async function judgeSkill(location: Location, called: string): Promise<Decision | undefined> {
  const { deniedSkills } = await readGateRules((await repositoryAt(location)).home);
  const name = called.trim().replace(/^\//, "");
  const bare = (id: string) => id.slice(id.indexOf(":") + 1);
  const isMeant = (id: string) =>
    id === name || id === bare(name) || bare(id) === name || (id.endsWith(":*") && name.startsWith(id.slice(0, -1)));
  const skill = deniedSkills.find(isMeant);
  if (!skill) return undefined;
  const why = `The skill ${skill} is denied here, because worktrees are leased through treeward. Run: ${SPAWN_COMMAND}`;
  return { kind: "deny", code: "SKILL_DENIED", subject: skill, why };
}
