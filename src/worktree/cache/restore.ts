import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import * as entries from "./entries.ts";
import { copyTree, hasPlainParents, inspect, removeTree } from "../files.ts";
import type { Lease } from "../lease.ts";
import { sealOutputs, reuseOutputs } from "./kept-outputs.ts";
import { discard } from "../pool/slots.ts";

/** A path that the outputs may hold, and one of the same length to put in its place. */
export interface Renaming {
  from: string;
  to: string;
}

/** True on a hit. An entry that cannot be restored whole is dropped, and leaves nothing in the worktree. */
export async function restoreOutputs(
  lease: Lease,
  stored: entries.StoredEntry,
  renaming?: Renaming,
): Promise<boolean> {
  const { folder, entry } = stored;
  const root = lease.slot.folder;
  const isFree = (path: string): boolean => hasPlainParents(root, path) && !inspect(join(root, path));
  if (!entry.outputs.every(isFree)) return false;
  // What to remove after a failure: each output, from the outermost folder that is not there yet.
  const made = entry.outputs.flatMap(
    (path) => [...parentFolders(path), path].find((part) => !inspect(join(root, part))) ?? [],
  );
  try {
    entries.markUsed(folder);
    for (const path of entry.outputs) fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    // Renamed outputs are not the entry's, so they neither come from the kept ones nor join them.
    if (!renaming) await reuseOutputs(lease, entry);
    await copyMissing(lease, stored, renaming);
    if (!(await entries.isIntact(stored))) throw new Error("The entry was altered.");
    if (!renaming) await sealOutputs(lease, entry);
    return true;
  } catch {
    for (const path of made) await removeTree(join(root, path));
    discard(lease.store.home, [folder]);
    return false;
  }
}

/**
 * Copies what is not there yet.
 *
 * A virtual environment's scripts, an editable install and a compiled file all hold the path that they were made
 * at. Slot names are unique and of one length, so exchanging the name moves such a path, even in a binary file.
 */
async function copyMissing(
  { slot }: Lease,
  { folder, entry }: entries.StoredEntry,
  renaming?: Renaming,
): Promise<void> {
  const root = slot.folder;
  const relocate = (text: string, encoding: BufferEncoding = "utf8"): string => {
    const moved = text.replaceAll(entry.origin, slot.name);
    return renaming
      ? moved.replaceAll(renaming.from, () => Buffer.from(renaming.to).toString(encoding))
      : moved;
  };
  const mentions = new Set(entry.mentions.map((path) => join(root, path)));
  const options = {
    relink: (target: string) => relocate(target),
    // Go touches each file of its cache that it uses and that is an hour old, which would then be copied again.
    renewsTimes: entry.kind === "home",
    onFile(file: string): void {
      if (!mentions.has(file)) return;
      const { mode } = fs.statSync(file);
      fs.chmodSync(file, 0o600);
      fs.writeFileSync(file, relocate(fs.readFileSync(file, "latin1"), "latin1"), "latin1");
      fs.chmodSync(file, mode);
    },
  };
  const missing = entry.outputs.flatMap((output, index) => {
    const from = join(folder, String(index));
    const to = join(root, output);
    if (!inspect(to)) return [{ from, to }];
    const present = new Set(fs.readdirSync(to));
    const names = fs.readdirSync(from).filter((name) => !present.has(name));
    return names.map((name) => ({ from: join(from, name), to: join(to, name) }));
  });
  for (const { from, to } of missing) await copyTree(from, to, options);
}
