import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { contains, realPath } from "../../base/paths.ts";
import { MIB } from "../../base/limits.ts";
import { copyTree, diskUse } from "../files.ts";
import type { Lease } from "../lease.ts";
import { publishEntry, trimCache, type CacheEntry } from "./entries.ts";

/** How Python's editable installs lead to source: they are links in all but name. */
const EDITABLE_INSTALL = /(\.pth|\.egg-link|__editable__[^/\\]*\.py)$/;

/** An entry that no run finds until it is published. */
interface Unpublished {
  entry: CacheEntry;
  publish(): Promise<void>;
}

/** Copies what cached steps have made, given as absolute paths. Throws why a copy could not stand in for them. */
export async function savePreparation(lease: Lease, key: string, outputs: string[]): Promise<Unpublished> {
  if (outputs.length === 0) throw new Error("it made nothing");
  const about = { kind: "preparation" as const, saved_at: Date.now() };
  return saveEntry(lease, key, about, outputs, (unfinished) => copyOut(lease, outputs, unfinished));
}

/** `copy` fills a folder with one numbered copy for each output, and gives the files that mention the slot's name. */
export async function saveEntry(
  { store, slot, settings, temp }: Lease,
  key: string,
  about: Pick<CacheEntry, "kind" | "commit" | "inputs" | "units" | "saved_at">,
  outputs: string[],
  copy: (unfinished: string) => Promise<string[]>,
): Promise<Unpublished> {
  const maxBytes = settings.cache_max_mb * MIB;
  // What is never published goes with the temp folder. Programs see only folders below that.
  const unfinished = fs.mkdtempSync(join(temp, "unfinished-"));
  const entry: CacheEntry = {
    ...about,
    id: randomUUID(),
    outputs: outputs.map((path) => relative(slot.folder, path)),
    origin: slot.name,
    mentions: await copy(unfinished),
    bytes: await diskUse(unfinished),
  };
  if (entry.bytes > maxBytes) throw new Error("its outputs exceed `worktrees.cache_max_mb`");
  async function publish(): Promise<void> {
    await publishEntry(unfinished, store.home, key, entry);
    trimCache(store.home, maxBytes);
  }
  return { entry, publish };
}

/** Gives the files that mention the slot's name. */
async function copyOut(
  { root, slot, store }: Lease,
  outputs: string[],
  unfinished: string,
): Promise<string[]> {
  const userRoot = store.repository.root;
  const mentions: string[] = [];
  for (const [index, output] of outputs.entries()) {
    const copy = join(unfinished, String(index));
    await copyTree(output, copy, {
      onFile(file) {
        const content = fs.readFileSync(file);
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
