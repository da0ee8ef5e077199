import { hash } from "node:crypto";
import { acquireWorktree } from "../worktree/acquire.ts";
import { acquireWithCache, type PreparationCache } from "../worktree/cache/preparation-cache.ts";
import { cacheRules, type CacheRules } from "../worktree/cache/rules.ts";
import type { CheckoutRules } from "../worktree/checkout/source.ts";
import type { WorktreeRequest } from "../worktree/lease.ts";
import type { PreparationSpec } from "../worktree/preparation.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { describeInputs, describeSharedInputs, type Inputs, type Setting } from "./inputs/inputs.ts";
import { checkoutMention } from "./own-tree.ts";
import type { Profile } from "../base/schemas/profile.ts";

function specOf({ preparation, cache }: Profile, inputs: Partial<Inputs>): PreparationSpec {
  const commands = preparation.map(({ argv }) => argv);
  const digest = hash("sha256", JSON.stringify([inputs, commands]));
  return { digest, commands, outputs: [], key_files: [], ...cache };
}

/** For a warm worktree, which a server and a terminal share although they inherit different variables. */
export function preparationSpec(
  stateDir: string,
  setting: Setting,
  profile: Profile,
  rules: CheckoutRules,
): PreparationSpec | undefined {
  if (profile.preparation.length === 0) return undefined;
  const inputs = describeSharedInputs(stateDir, setting, profile.preparation, rules);
  // A warm container is replaced when its image or settings change, and a new one is prepared in any case.
  const environment = setting.container ? "container" : inputs.environment;
  return specOf(profile, { ...inputs, environment });
}

export interface WorktreeWithCache {
  worktree: Worktree;
  cache?: PreparationCache;
  /** In place of `cache`, where a container keeps the outputs. */
  cacheRules?: CacheRules;
}

/** A worktree for a run of the profile, with the cache of its preparation if it has one. */
export async function acquireFor(
  profile: Profile | undefined,
  request: WorktreeRequest & { stateDir: string; setting: Setting },
): Promise<WorktreeWithCache> {
  const { stateDir, setting, commit } = request;
  // What preparation reads at the checkout's path leaves no trace in the worktree.
  const readsCheckout = profile && checkoutMention({ ...profile, validation: [] }, setting.root, setting);
  if (!profile?.cache || profile.preparation.length === 0 || commit === null || readsCheckout) {
    return { worktree: await acquireWorktree(request) };
  }
  // A preparation that reads the repository through git is never cached, so no tag matters to one that is.
  const spec = specOf(profile, {
    ...describeInputs(stateDir, setting, profile.preparation),
    tags: undefined,
  });
  if (setting.container) {
    const worktree = await acquireWorktree(request);
    return { worktree, cacheRules: cacheRules(worktree, commit, spec) };
  }
  return acquireWithCache({ ...request, commit }, spec);
}
