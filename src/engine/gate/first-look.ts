// Starts git's status of the caller's checkout, so that it runs while the gate loads what else a snapshot needs.

import { areCheckpointsOn } from "../config/files";
import { checkoutIn } from "../history/checkout";
import type { Look } from "../history/look";
import { lookAt } from "../history/look";
import { bestEffort } from "../platform/failures";
import type { Location } from "../platform/git/locate";
import { repositoryAt } from "../platform/git/repository";

export function beginLook(location: Location): Promise<Look | undefined> {
  return bestEffort(location, "beginning a look at the checkout", async () => {
    const repository = await repositoryAt(location);
    const checkout = checkoutIn(repository, location);
    return checkout && (await areCheckpointsOn(repository)) ? lookAt(checkout) : undefined;
  });
}
