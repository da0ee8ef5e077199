import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { copyTree, hasPlainParents, inspect, removeTree } from "../files.ts";
import type { Lease } from "../lease.ts";
import { discard } from "../pool/slots.ts";
import { findInherited, type CacheStorage, type SavedCaches } from "./base-caches.ts";
import { entriesWithKey, isIntact, markUsed, type StoredEntry } from "./entries.ts";
import { CACHE_FOLDERS, homeOf } from "./home-folders.ts";
import { hasChanged, sealOutputs } from "./kept-outputs.ts";
import { restoreOutputs } from "./restore.ts";
import { saveEntry } from "./save.ts";

type Saved = SavedCaches & StoredEntry;

function listSets({ store }: Lease, key: string): Saved[] {
  return [...entriesWithKey(store.home, `home-${key}`)].map((stored) => ({
    ...stored,
    commit: stored.entry.commit ?? "",
    saved_at: stored.entry.saved_at,
  }));
}

/** The base's caches, for a run on this machine. */
export function hostCaches(lease: Lease, key: string): CacheStorage<Saved> {
  const home = homeOf(lease);
  let restored = 0;
  // A folder that the owner has opened to the sandbox is a link here, and stays theirs.
  const present = (): string[] =>
    CACHE_FOLDERS.filter((path) => hasPlainParents(home, path))
      .map((path) => join(home, path))
      .filter((path) => inspect(path)?.isDirectory());
  return {
    list: () => listSets(lease, key),
    async restore(saved) {
      if (await restoreOutputs(lease, saved)) restored = saved.entry.outputs.length;
      return restored > 0;
    },
    async hasGrown() {
      const folders = present();
      return folders.length > restored || (folders.length > 0 && hasChanged(lease, "home", folders));
    },
    async save(about) {
      const folders = present();
      const saved = await saveEntry(lease, `home-${key}`, { ...about, kind: "home" }, folders, async (to) => {
        for (const [index, folder] of folders.entries()) await copyTree(folder, join(to, String(index)));
        return [];
      });
      await saved.publish();
      await sealOutputs(lease, saved.entry);
    },
    forget: ({ folder }) => discard(lease.store.home, [folder]),
  };
}

/** Copies the base's caches into the home of a warm worktree, where it has none of its own yet. */
export async function seedHome(lease: Lease, key: string): Promise<void> {
  const saved = await findInherited(lease.store, listSets(lease, key));
  if (!saved) return;
  const { slot } = lease;
  markUsed(saved.folder);
  const relink = (target: string): string => target.replaceAll(saved.entry.origin, slot.name);
  for (const [index, path] of saved.entry.outputs.entries()) {
    const folder = join(slot.folder, path);
    if (!hasPlainParents(slot.folder, path) || inspect(folder)) continue;
    mkdirSync(dirname(folder), { recursive: true });
    const isWhole = await copyTree(join(saved.folder, String(index)), folder, { relink }).then(
      () => isIntact(saved),
      () => false,
    );
    if (!isWhole) await removeTree(folder);
  }
}
