import { readdirSync } from "node:fs";
import { join } from "node:path";
import { keepOutputs } from "../cache/kept-outputs.ts";
import { allCheckouts, recordsOf } from "../checkout/checkout.ts";
import { diskUse, inspect, removeTree } from "../files.ts";
import type { Lease } from "../lease.ts";
import type { WorktreeSettings } from "../settings.ts";
import { readRecord, writeRecord, type SlotRecord } from "./record.ts";
import { takeFrom, trimKept, type KeptSlots } from "./kept.ts";
import { IDLE, keepSlot, removeSlot, type Slot } from "./slots.ts";
import { hasStrayProcess } from "./strays.ts";
import { sweep, sweepFolders } from "./sweep.ts";
import { MIB } from "../../base/limits.ts";

/** Measuring takes longer than all the rest of recycling. In between, each file that is checked out is added. */
const REMEASURE_AFTER_MS = 60 * 60 * 1000;

/** Kept outputs need no copying, and a build serves only the slot that made it. */
function poolOf(home: string): KeptSlots<SlotRecord> {
  return { home, holder: IDLE, read: readRecord, worth: ({ kept_bytes }) => kept_bytes };
}

function poolSize({ recycle, pool_size }: WorktreeSettings): number {
  return recycle ? pool_size : 0;
}

export function takeFromPool(
  home: string,
  settings: WorktreeSettings,
): { slot: Slot; record: SlotRecord } | undefined {
  return poolSize(settings) > 0 ? takeFrom(poolOf(home)) : undefined;
}

/** Puts the worktree into the pool, or removes it. Throws when it can do neither. */
export async function giveBack(
  lease: Lease,
  previous: SlotRecord | undefined,
  changed?: readonly string[],
): Promise<void> {
  const { slot, store, settings } = lease;
  if (await makeReusable(lease, previous, changed).catch(() => false)) keepSlot(slot, IDLE);
  else await removeSlot(slot);
  let places = poolSize(settings);
  let room = settings.pool_max_mb * MIB;
  trimKept(poolOf(store.home), ({ measured, kept_bytes }) => {
    if (places === 0 || measured.bytes + kept_bytes > room) return false;
    places -= 1;
    room -= measured.bytes + kept_bytes;
    return true;
  });
}

async function makeReusable(
  lease: Lease,
  previous: SlotRecord | undefined,
  changed?: readonly string[],
): Promise<boolean> {
  const { slot, names } = lease;
  if (poolSize(lease.settings) === 0 || !lease.isTraceable() || hasStrayProcess(slot.name)) return false;
  const kept_bytes = await keepOutputs(lease);
  await removeTree(lease.temp);
  // This frees the space that the run took. The sweep that a verdict rests on comes before the next use.
  const known = new Set(names);
  for (const name of readdirSync(lease.root)) if (!known.has(name)) await removeTree(join(lease.root, name));
  await (changed ? sweepFolders(lease, changed) : sweep(lease, names));
  const measured = await measure(lease, previous?.measured);
  const checkouts = recordsOf(lease.top);
  writeRecord(slot, { checkouts, names, measured, kept_bytes, released_at: Date.now() });
  return true;
}

async function measure(lease: Lease, last?: SlotRecord["measured"]): Promise<SlotRecord["measured"]> {
  if (!last || Date.now() - last.at > REMEASURE_AFTER_MS) {
    return { bytes: (await diskUse(lease.root)) + (await diskUse(lease.gitDirs)), at: Date.now() };
  }
  const written = allCheckouts(lease.top).flatMap(({ git, changed }) =>
    changed.map((path) => inspect(join(git.workTree, path))?.size ?? 0),
  );
  return { ...last, bytes: written.reduce((sum, size) => sum + size, last.bytes) };
}
