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

export type SavedSet = SavedCaches & StoredEntry;

export function listSets({ store }: Lease, name: string): SavedSet[] {
  return [...entriesWithKey(store.home, name)].map((stored) => ({
    ...stored,
    commit: stored.entry.commit ?? "",
    saved_at: stored.entry.saved_at,
  }));
}

export async function saveSet(
  lease: Lease,
  name: string,
  about: Parameters<typeof saveEntry>[2],
  outputs: string[],
): Promise<void> {
  const saved = await saveEntry(lease, name, about, outputs, async (to) => {
    for (const [index, output] of outputs.entries()) await copyTree(output, join(to, String(index)));
    return [];
  });
  await saved.publish();
  await sealOutputs(lease, saved.entry);
}

export function forgetSet({ store }: Lease, { folder }: SavedSet): void {
  discard(store.home, [folder]);
}

/** The caches of the base's home, for a run on this machine. */
export function hostCaches(
  lease: Lease,
  { key, inputs }: { key: string; inputs?: string },
): CacheStorage<SavedSet> {
  const home = homeOf(lease);
  let restored = 0;
  // A folder that the owner has opened to the sandbox is a link here, and stays theirs.
  const present = (): string[] =>
    CACHE_FOLDERS.filter((path) => hasPlainParents(home, path))
      .map((path) => join(home, path))
      .filter((path) => inspect(path)?.isDirectory());
  return {
    list: () => listSets(lease, `home-${key}`),
    async restore(saved) {
      const isRestored = await restoreOutputs(lease, saved);
      if (isRestored) restored = saved.entry.outputs.length;
      return isRestored;
    },
    async hasGrown() {
      const folders = present();
      return folders.length > restored || (folders.length > 0 && hasChanged(lease, "home", folders));
    },
    save: (about) => saveSet(lease, `home-${key}`, { ...about, kind: "home", inputs }, present()),
    forget: (saved) => forgetSet(lease, saved),
  };
}

/** Copies the base's caches into the home of a warm worktree, where it has none of its own yet. */
export async function seedHome(lease: Lease, key: string): Promise<void> {
  const saved = await findInherited(lease.store, listSets(lease, `home-${key}`));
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
