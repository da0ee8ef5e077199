import { messageOf } from "../../base/errors.ts";
import { baseRunFiles } from "../cache/base-caches.ts";
import { cacheFolder, trimCache } from "../cache/entries.ts";
import { diskUse } from "../files.ts";
import { historyFolder } from "../checkout/history.ts";
import { uncommittedLfsStorage } from "../checkout/lfs.ts";
import { claimSlot, discard, isInUse, isKept, isOrphan, listSlots, removeSlot } from "./slots.ts";

export interface Collection {
  /** How many worktrees, counting evicted cache entries together as one. */
  removed: number;
  /** What could not be removed, and why. The next collection tries again. */
  failures: string[];
}

interface Collecting {
  idle: boolean;
  /** Keeps the LFS content of uncommitted changes. Unlike a cache, it cannot be made again. */
  keepLfs?: boolean;
}

/** Removes the worktrees of dead owners, and with `idle` the pool, the warm ones and the caches too. What is in use stays. */
export async function collectWorktrees(home: string, { idle, keepLfs }: Collecting): Promise<Collection> {
  const collection: Collection = { removed: 0, failures: [] };
  if (idle) trimCache(home, 0);
  if (idle) discard(home, baseRunFiles(home));
  if (idle && !listSlots(home).some(isInUse))
    discard(home, [historyFolder(home), ...(keepLfs ? [] : [uncommittedLfsStorage(home)])]);
  for (const found of listSlots(home)) {
    const slot = isOrphan(found) || (idle && isKept(found)) ? claimSlot(found) : undefined;
    if (!slot) continue;
    try {
      await removeSlot(slot);
      collection.removed += 1;
    } catch (error) {
      collection.failures.push(`${slot.folder}: ${messageOf(error)}`);
    }
  }
  return collection;
}

export interface WorktreeUsage {
  active_bytes: number;
  /** The pool, the warm worktrees, and what dead owners left. */
  idle_bytes: number;
  cache_bytes: number;
}

export async function worktreeUsage(home: string): Promise<WorktreeUsage> {
  const usage = { active_bytes: 0, idle_bytes: 0, cache_bytes: 0 };
  for (const folder of [cacheFolder, uncommittedLfsStorage, historyFolder])
    usage.cache_bytes += await diskUse(folder(home));
  for (const slot of listSlots(home)) {
    usage[isInUse(slot) ? "active_bytes" : "idle_bytes"] += await diskUse(slot.folder);
  }
  return usage;
}
