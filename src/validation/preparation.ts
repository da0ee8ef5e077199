import { hash } from "node:crypto";
import type { Profile, Step } from "../base/schemas/profile.ts";
import type { Instance } from "../sandbox/environment.ts";
import { acquireWorktree, type PooledWorktree } from "../worktree/acquire.ts";
import { hostOutputs } from "../worktree/cache/host-outputs.ts";
import { keyOf } from "../worktree/cache/key.ts";
import { preparationCache, type PreparationCache } from "../worktree/cache/preparation-cache.ts";
import { listWorktree, type ListedFile } from "../worktree/checkout/listing.ts";
import type { CheckoutRules } from "../worktree/checkout/source.ts";
import type { Lease, WorktreeRequest } from "../worktree/lease.ts";
import { inputMatcher } from "../worktree/manifests.ts";
import { matcher } from "../worktree/pathspecs.ts";
import type { PreparationSpec } from "../worktree/preparation.ts";
import { describeInputs, describeSharedInputs, type Inputs, type Setting } from "./inputs/inputs.ts";

/**
 * The files of a key get this time, so they are older than all that was made from them, also on a hit. pnpm, for one,
 * installs again if a patch is younger than `node_modules`.
 */
const LONG_AGO = Date.UTC(2000, 0, 2);
const SEEN_BY_TIME = /\.patch$|\.pnpmfile\.\w+$/;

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

/** A cached step has no `.git`, so no tag matters to it. */
function cachedSpec(stateDir: string, setting: Setting, profile: Profile): PreparationSpec {
  return specOf(profile, { ...describeInputs(stateDir, setting, profile.preparation), tags: undefined });
}

/** Copies what a validation's preparation has saved into a warm worktree that lacks it. Gives the steps that remain. */
export async function restoreForCommands(
  stateDir: string,
  setting: Setting,
  profile: Profile,
  lease: Lease,
): Promise<Step[]> {
  if (!profile.cache || setting.container) return profile.preparation;
  const spec = cachedSpec(stateDir, setting, profile);
  const isInput = inputMatcher(spec);
  const tracked = await listWorktree(lease.top, []);
  const inputs = tracked.filter(({ path }) => isInput(path));
  const key = keyOf(lease, spec, tracked, inputs);
  // Nothing is backdated here, because incremental builds go by the times of files.
  if (key.steps === 0 || key.files.some((path) => SEEN_BY_TIME.test(path))) return profile.preparation;
  const isHit = await preparationCache(lease, key, hostOutputs(lease, key, tracked), false).restore();
  return profile.preparation.slice(isHit ? key.steps : 0);
}

export interface WorktreeWithCache {
  worktree: PooledWorktree;
  /** The cache of the profile's preparation, if it has steps that can be cached. A container's is its instance's. */
  openCache(instance?: Instance): PreparationCache | undefined;
}

/** A worktree for a run of the profile. */
export async function acquireFor(
  profile: Profile | undefined,
  request: WorktreeRequest & { stateDir: string; setting: Setting },
): Promise<WorktreeWithCache> {
  const { stateDir, setting, commit, fresh = false } = request;
  if (!profile?.cache || profile.preparation.length === 0 || commit === null) {
    return { worktree: await acquireWorktree(request), openCache: () => undefined };
  }
  const spec = cachedSpec(stateDir, setting, profile);
  const isInput = inputMatcher(spec);
  let tracked: ListedFile[] = [];
  let inputs: ListedFile[] = [];
  const worktree = await acquireWorktree({
    ...request,
    async times(top) {
      tracked = await listWorktree(top, []);
      inputs = tracked.filter(({ path }) => isInput(path));
      return Object.fromEntries(inputs.map(({ path }) => [path, LONG_AGO]));
    },
  });
  const { lease } = worktree;
  lease.provided.push(matcher(spec.outputs));
  return {
    worktree,
    openCache(instance) {
      const key = keyOf(lease, spec, tracked, inputs);
      if (key.steps === 0) return undefined;
      const outputs = setting.container ? instance?.storage?.outputs(key) : hostOutputs(lease, key, tracked);
      return outputs && preparationCache(lease, key, outputs, fresh);
    },
  };
}
