import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { contains, realPath } from "../../base/paths.ts";
import { copyTree, diskUse, removeTree } from "../files.ts";
import type { Lease } from "../lease.ts";
import { MIB } from "../settings.ts";
import { publishEntry, trimCache, type CacheEntry } from "./entries.ts";
import type { PreparationFootprint } from "./footprint.ts";
import { originalsFinder } from "./originals.ts";
import { sealOutputs } from "./kept-outputs.ts";

/** How Python's editable installs lead to source: they are links in all but name. */
const EDITABLE_INSTALL = /(\.pth|\.egg-link|__editable__[^/\\]*\.py)$/;

export interface Preparation {
  key: string;
  commit: string;
  /** Absolute paths. */
  outputs: string[];
  tracked: readonly string[];
  /** Is given the tracked files of which the outputs hold a copy. */
  footprint(copied: string[]): PreparationFootprint;
}

/** Copies the outputs into the cache. Throws the reason where a copy could not stand in for preparation. */
export async function saveOutputs(lease: Lease, preparation: Preparation): Promise<void> {
  const { store, slot, settings } = lease;
  const { key, commit, outputs, tracked } = preparation;
  const maxBytes = settings.cache_max_mb * MIB;
  const unfinished = join(slot.folder, "unfinished");
  try {
    if (outputs.length === 0) throw new Error("it made none of `cache.outputs`, and nothing in its home");
    const originals = originalsFinder(lease.root, tracked);
    const mentions = await copyOut(lease, outputs, unfinished, originals.see);
    const entry: CacheEntry = {
      id: randomUUID(),
      commit,
      footprint: preparation.footprint([...originals.found]),
      outputs: outputs.map((path) => relative(slot.folder, path)),
      origin: slot.name,
      mentions,
      bytes: await diskUse(unfinished),
      saved_at: Date.now(),
    };
    if (entry.bytes > maxBytes) throw new Error("its outputs exceed `worktrees.cache_max_mb`");
    await publishEntry(unfinished, store.home, key, entry);
    await sealOutputs(lease, entry);
    trimCache(store.home, maxBytes);
  } finally {
    await removeTree(unfinished);
  }
}

/** Gives the files that mention the slot's name. */
async function copyOut(
  { root, slot, store }: Lease,
  outputs: string[],
  unfinished: string,
  see: (content: Buffer) => void,
): Promise<string[]> {
  const userRoot = store.repository.root;
  const mentions: string[] = [];
  fs.mkdirSync(unfinished);
  for (const [index, output] of outputs.entries()) {
    const copy = join(unfinished, String(index));
    await copyTree(output, copy, {
      onFile(file) {
        const content = fs.readFileSync(file);
        see(content);
        if (content.includes(slot.name)) {
          mentions.push(relative(slot.folder, join(output, relative(copy, file))));
        } else if (EDITABLE_INSTALL.test(file) && namesFolder(content.toString(), userRoot)) {
          throw new Error(`${relative(root, output)} leads to your checkout`);
        }
      },
      relink(target, link) {
        const real = realPath(resolve(dirname(link), target));
        // A link to an interpreter is fine. What lies behind these is no part of the copy, and changes or vanishes.
        const isUnstable = link === output || contains(userRoot, real) || contains(slot.folder, real);
        if (isUnstable && ![root, ...outputs].some((folder) => contains(folder, real)))
          throw new Error(`${relative(root, link)} leads out of the worktree`);
        return target;
      },
    });
  }
  return mentions;
}

function namesFolder(text: string, folder: string): boolean {
  return text.split(/['"\r\n]/).some((part) => `${part}${sep}`.startsWith(`${folder}${sep}`));
}
