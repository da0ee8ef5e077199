import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { renameWhenFree } from "../../base/open-files.ts";
import * as z from "zod";
import { inspect, readJson } from "../files.ts";
import { abandonSlot, createSlot, discard } from "../pool/slots.ts";
import { seal, touchedSince } from "../seal.ts";

// An entry is a folder named `<key>-<id>`, with `entry.json` and one numbered copy for each output. It appears and
// disappears by one rename, and is never written to in between.

/** What cached steps made, the caches of a home, and the dependencies that cargo has built. */
export const KINDS = ["preparation", "home", "build"] as const;

const entrySchema = z.object({
  id: z.string(),
  kind: z.enum(KINDS),
  /** Of a home or a build: the HEAD whose run saved it, and a digest of that run's programs and settings. */
  commit: z.string().optional(),
  inputs: z.string().optional(),
  /** Of a build: how many units of dependencies it has. */
  units: z.number().optional(),
  /** In place of outputs: why these steps run every time. */
  obstacle: z.string().optional(),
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

/** The base's caches grow with each HEAD, so after this long they are begun anew. */
const MAX_BASE_AGE_MS = 7 * MAX_AGE_MS;

export function isCurrent(kind: CacheEntry["kind"], savedAt: number): boolean {
  return Math.abs(Date.now() - savedAt) < (kind === "preparation" ? MAX_AGE_MS : MAX_BASE_AGE_MS);
}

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
  return entry && isCurrent(entry.kind, entry.saved_at) ? entry : undefined;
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
  if (process.platform === "win32" || entry.outputs.length === 0) return existsSync(folder);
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

export async function publishNote(home: string, key: string, obstacle: string): Promise<void> {
  const slot = createSlot(home);
  try {
    const unfinished = join(slot.folder, "note");
    mkdirSync(unfinished);
    const nothing = { outputs: [], origin: slot.name, mentions: [], bytes: 1 };
    const about = { id: randomUUID(), kind: "preparation" as const, obstacle, saved_at: Date.now() };
    await publishEntry(unfinished, home, key, { ...about, ...nothing });
  } finally {
    abandonSlot(slot);
  }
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
