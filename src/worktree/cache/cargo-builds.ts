import { hash } from "node:crypto";
import { MIB } from "../../base/limits.ts";
import { trackedFiles } from "../checkout/listing.ts";
import { diskUse } from "../files.ts";
import type { Lease } from "../lease.ts";
import type { CacheStorage } from "./base-caches.ts";
import { countDependencies, pruneTarget, targetFolders } from "./cargo-target.ts";
import { forgetSet, listSets, saveSet, type SavedSet } from "./host-caches.ts";
import { restoreOutputs } from "./restore.ts";

/**
 * What cargo has built of the base's dependencies. It holds the paths of the worktree and its home, so it serves only the
 * slot that it was built in. `fits` says whether a set may stand for what this run would build.
 */
export function cargoBuilds(
  lease: Lease,
  { key, inputs }: { key: string; inputs: string },
  fits: (saved: SavedSet) => Promise<boolean>,
): CacheStorage<SavedSet> {
  const { root, slot, settings } = lease;
  const name = `build-${hash("sha256", JSON.stringify([key, inputs, slot.name])).slice(0, 32)}`;
  const findTargets = async (): Promise<string[]> => targetFolders(root, await trackedFiles(lease));
  let restored: SavedSet | undefined;
  return {
    slot: slot.folder,
    list: () => listSets(lease, name),
    async restore(saved) {
      if ((await fits(saved)) && (await restoreOutputs(lease, saved))) restored = saved;
      return restored !== undefined;
    },
    async hasGrown() {
      const targets = await findTargets();
      return targets.length > 0 && countDependencies(root, targets) > (restored?.entry.units ?? -1);
    },
    async save(about) {
      const targets = await findTargets();
      const units = countDependencies(root, targets);
      const outputs = (await Promise.all(targets.map((target) => pruneTarget(root, target)))).flat();
      const bytes = (await Promise.all(outputs.map(diskUse))).reduce((sum, size) => sum + size, 0);
      // More would cost the slot its place in the pool, or push the downloads out of the cache.
      if (bytes > (Math.min(settings.pool_max_mb, settings.cache_max_mb) * MIB) / 2) return;
      await saveSet(lease, name, { ...about, kind: "build", inputs, units }, outputs);
    },
    forget: (saved) => forgetSet(lease, saved),
  };
}
