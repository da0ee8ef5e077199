import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { renameWhenFree } from "../../base/open-files.ts";
import * as z from "zod";
import { inspect, readJson } from "../files.ts";
import { discard } from "../pool/slots.ts";
import { seal, touchedSince } from "../seal.ts";
import { footprintSchema } from "./footprint.ts";

// An entry is a folder named `<key>-<id>`, with `entry.json` and one numbered copy for each output. It appears and
// disappears by one rename, and is never written to in between.

const entrySchema = z.object({
  id: z.string(),
  /** What preparation ran on, and what it looked at there. */
  commit: z.string(),
  footprint: footprintSchema,
  /** From the slot's folder, which holds both the worktree and its home. */
  outputs: z.array(z.string()),
  /** The name of the slot that the outputs were made in, and the files which mention it. */
  origin: z.string(),
  mentions: z.array(z.string()),
  bytes: z.number(),
  saved_at: z.number(),
});

export type CacheEntry = z.infer<typeof entrySchema>;

export interface StoredEntry {
  folder: string;
  entry: CacheEntry;
}

/** No key can hold what a registry would send today. This bounds how old that answer may be. */
export const MAX_AGE_MS = 24 * 60 * 60 * 1000;

export function cacheFolder(home: string): string {
  return join(home, "preparations");
}

/** The most recently used first. */
function entryFolders(home: string): string[] {
  const parent = cacheFolder(home);
  const usedAt = (folder: string): number => inspect(folder)?.mtimeMs ?? 0;
  return (existsSync(parent) ? readdirSync(parent) : [])
    .map((name) => join(parent, name))
    .sort((a, b) => usedAt(b) - usedAt(a));
}

/** Undefined for one that is damaged, of another version, or too old. */
function readEntry(folder: string): CacheEntry | undefined {
  const entry = readJson(join(folder, "entry.json"), entrySchema);
  return entry && Math.abs(Date.now() - entry.saved_at) < MAX_AGE_MS ? entry : undefined;
}

/** The most recently used first. */
export function* entriesWithKey(home: string, key: string): Generator<StoredEntry> {
  for (const folder of entryFolders(home).filter((folder) => basename(folder).startsWith(`${key}-`))) {
    const entry = readEntry(folder);
    if (entry) yield { folder, entry };
  }
}

/** Whether the folder still holds the entry as it was saved. Windows has no means to tell. */
export async function isIntact({ folder, entry }: StoredEntry): Promise<boolean> {
  if (process.platform === "win32") return existsSync(folder);
  const copies = entry.outputs.map((_, index) => join(folder, String(index)));
  return (await touchedSince(join(folder, "seal"), copies)).length === 0;
}

export function markUsed(folder: string): void {
  utimesSync(folder, new Date(), new Date());
}

export async function publishEntry(
  unfinished: string,
  home: string,
  key: string,
  entry: CacheEntry,
): Promise<void> {
  await seal(join(unfinished, "seal"));
  writeFileSync(join(unfinished, "entry.json"), JSON.stringify(entry));
  mkdirSync(cacheFolder(home), { recursive: true });
  renameWhenFree(unfinished, join(cacheFolder(home), `${key}-${entry.id}`));
}

/** Keeps the most recently used entries that fit. */
export function trimCache(home: string, maxBytes: number): void {
  let room = maxBytes;
  const surplus = entryFolders(home).filter((folder) => {
    const entry = readEntry(folder);
    return !entry || (room -= entry.bytes) < 0;
  });
  discard(home, surplus);
}
