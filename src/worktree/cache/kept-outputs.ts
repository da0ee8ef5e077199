import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { renameWhenFree } from "../../base/open-files.ts";
import * as z from "zod";
import { KINDS, type CacheEntry } from "./entries.ts";
import { hasPlainParents, inspect, readJson, removeTree } from "../files.ts";
import type { Lease } from "../lease.ts";
import { seal, touchedSince } from "../seal.ts";

// Between runs, the folders that came from the cache wait in the slot, outside the worktree. The next hit on the same
// entry moves them back, and copies from the cache only those of their children in which something was touched.

const outputsSchema = z.object({
  entry: z.string(),
  bytes: z.number(),
  /** `name` is the output's name in the cache entry. */
  folders: z.array(z.object({ path: z.string(), name: z.string(), ino: z.number(), mode: z.number() })),
});

type Outputs = z.infer<typeof outputsSchema>;

type Kind = CacheEntry["kind"];

function keptPath({ slot }: Lease, kind: Kind, ...path: string[]): string {
  return join(slot.folder, "kept", kind, ...path);
}

/** Notes that the worktree's outputs are, at this moment, the same as the entry's. */
export async function sealOutputs(lease: Lease, entry: CacheEntry): Promise<void> {
  const { kind } = entry;
  await removeTree(keptPath(lease, kind));
  mkdirSync(keptPath(lease, kind), { recursive: true });
  const folders = entry.outputs.flatMap((path, index) => {
    const stats = lstatSync(join(lease.slot.folder, path));
    return stats.isDirectory() ? [{ path, name: String(index), ino: stats.ino, mode: stats.mode }] : [];
  });
  if (!(await seal(keptPath(lease, kind, "seal")))) return;
  const outputs: Outputs = { entry: entry.id, bytes: entry.bytes, folders };
  writeFileSync(keptPath(lease, kind, "outputs.json"), JSON.stringify(outputs));
}

/** Moves the sealed outputs out of the worktree, less what the run touched. Gives the most that they can take on disk. */
export async function keepOutputs(lease: Lease): Promise<number> {
  const sizes = await Promise.all(KINDS.map((kind) => keep(lease, kind)));
  return sizes.reduce((sum, bytes) => sum + bytes, 0);
}

async function keep(lease: Lease, kind: Kind): Promise<number> {
  const outputs = readJson(keptPath(lease, kind, "outputs.json"), outputsSchema);
  const moved: string[] = [];
  for (const { path, name, ino, mode } of outputs?.folders ?? []) {
    const stats = hasPlainParents(lease.slot.folder, path)
      ? inspect(join(lease.slot.folder, path))
      : undefined;
    // A run without this cache may have made a folder of the same name.
    if (inspect(keptPath(lease, kind, name)) || stats?.ino !== ino || stats.mode !== mode) continue;
    renameWhenFree(join(lease.slot.folder, path), keptPath(lease, kind, name));
    moved.push(name);
  }
  await dropTouched(lease, kind, moved);
  return outputs?.bytes ?? 0;
}

/** Whether anything in these folders is not as it was sealed. */
export async function hasChanged(lease: Lease, kind: Kind, folders: readonly string[]): Promise<boolean> {
  return (await touchedSince(keptPath(lease, kind, "seal"), folders)).length > 0;
}

/** Moves back whatever is kept of this entry and provably untouched. */
export async function reuseOutputs(lease: Lease, entry: CacheEntry): Promise<void> {
  const { kind } = entry;
  const outputs = readJson(keptPath(lease, kind, "outputs.json"), outputsSchema);
  if (outputs?.entry !== entry.id) return;
  const kept = outputs.folders.filter(({ name }) => inspect(keptPath(lease, kind, name)));
  await dropTouched(
    lease,
    kind,
    kept.map(({ name }) => name),
  );
  for (const { path, name } of kept)
    renameWhenFree(keptPath(lease, kind, name), join(lease.slot.folder, path));
}

async function dropTouched(lease: Lease, kind: Kind, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  const home = keptPath(lease, kind);
  const folders = names.map((name) => join(home, name));
  const touched = await touchedSince(join(home, "seal"), folders);
  const children = new Set(touched.map((path) => join(home, ...relative(home, path).split(sep).slice(0, 2))));
  for (const child of children) if (!folders.includes(child)) await removeTree(child);
}
