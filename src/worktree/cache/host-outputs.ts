import { mkdirSync, readdirSync } from "node:fs";
import { dirname, join, posix, relative, sep } from "node:path";
import { renameWhenFree } from "../../base/open-files.ts";
import { parentFolders } from "../../base/paths.ts";
import type { ListedFile } from "../checkout/listing.ts";
import { copyTree, hasPlainParents, inspect, removeTree } from "../files.ts";
import type { Lease } from "../lease.ts";
import { discard } from "../pool/slots.ts";
import { entriesWithKey, type CacheEntry } from "./entries.ts";
import { homeOf } from "./home-folders.ts";
import { sealOutputs } from "./kept-outputs.ts";
import type { PreparationKey } from "./key.ts";
import {
  findMade,
  noteProvided,
  requireNoDownloads,
  requireNoPlugAndPlay,
  requireRepeatable,
  type Provided,
} from "./outputs.ts";
import type { Outputs } from "./preparation-cache.ts";
import { restoreOutputs } from "./restore.ts";
import { savePreparation } from "./save.ts";

/** For steps that run on this machine. The key's files take the worktree's own path, so outputs that name it hold. */
export function hostOutputs(lease: Lease, key: PreparationKey, tracked: readonly ListedFile[]): Outputs {
  const { root, slot, store } = lease;
  const aside = join(slot.folder, "whole");
  const inTree = (path: string): string | undefined =>
    path.startsWith(root + sep) ? relative(root, path).replaceAll(sep, "/") : undefined;
  let provided: Provided = new Map();
  let entry: CacheEntry | undefined;

  return {
    async restore(renaming) {
      const [stored] = entriesWithKey(store.home, key.digest);
      if (!stored || !(await restoreOutputs(lease, stored, renaming))) return false;
      const restored = new Set(stored.entry.outputs.map((path) => inTree(join(slot.folder, path))));
      lease.provided.push((path) => [path, ...parentFolders(path)].some((part) => restored.has(part)));
      return true;
    },
    forget() {
      const folders = [...entriesWithKey(store.home, key.digest)].map(({ folder }) => folder);
      discard(store.home, folders);
      return folders.length > 0;
    },
    async narrow() {
      renameWhenFree(root, aside);
      mkdirSync(root);
      for (const path of key.files.toReversed()) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        if (!inspect(join(root, path))) await copyTree(join(aside, path), join(root, path));
      }
      provided = await noteProvided(lease);
    },
    async listMade() {
      const made = new Map<string, number>();
      const given = new Set(tracked.map(({ path }) => path));
      const visit = (folder: string): void => {
        for (const name of readdirSync(join(root, folder))) {
          const path = posix.join(folder, name);
          const stats = name === ".git" ? undefined : inspect(join(root, path));
          if (stats?.isDirectory()) visit(path);
          else if (stats && !given.has(path)) made.set(path, stats.size);
        }
      };
      visit("");
      return made;
    },
    async save() {
      requireRepeatable(lease, provided);
      if (!key.isKnown) requireNoDownloads((path) => Boolean(inspect(join(homeOf(lease), path))));
      const outputs = findMade(lease, provided);
      requireNoPlugAndPlay([...outputs, ...key.files]);
      const taken = outputs
        .flatMap((path) => inTree(path) ?? [])
        .find((path) => !hasPlainParents(aside, path) || inspect(join(aside, path)));
      if (taken !== undefined) throw new Error(`it writes into ${taken}, which the repository has too`);
      const saved = await savePreparation(lease, key.digest, outputs);
      entry = saved.entry;
      return saved;
    },
    async widen(keeps) {
      for (const path of findMade(lease, provided)) {
        const name = inTree(path);
        if (!keeps && name === undefined) await removeTree(path);
        if (keeps && name !== undefined) renameWhenFree(path, join(aside, name));
      }
      await removeTree(root);
      renameWhenFree(aside, root);
      if (keeps && entry) await sealOutputs(lease, entry);
    },
  };
}
