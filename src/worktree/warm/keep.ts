import { diskUse } from "../files.ts";
import type { Lease } from "../lease.ts";
import { trimKept, type KeptSlots } from "../pool/kept.ts";
import { keepSlot, removeSlot, WARM } from "../pool/slots.ts";
import { readWarmRecord, writeWarmRecord, type WarmRecord } from "./record.ts";
import { MIB } from "../../base/limits.ts";

const MAX_KEPT = 4;

/** Other programs can hide growth by freeing space, so an estimate is trusted only this long. */
const REMEASURE_AFTER_MS = 10 * 60 * 1000;

export function warmSlots(home: string): KeptSlots<WarmRecord> {
  return { home, holder: WARM, read: readWarmRecord };
}

type Contents = Omit<WarmRecord, "size">;

/** Keeps the worktree for the next command, within `warm_max_mb`. Without an `estimate`, its size is measured. */
export async function keepWarm(
  lease: Lease,
  contents: Contents,
  estimate?: WarmRecord["size"],
): Promise<void> {
  const { slot, store, settings } = lease;
  let room = settings.warm_max_mb * MIB;
  try {
    if (!lease.isInPlace()) throw new Error("The worktree is gone.");
    const isGoodEnough = estimate && estimate.bytes <= room && Date.now() - estimate.at < REMEASURE_AFTER_MS;
    const size = isGoodEnough ? estimate : { bytes: await diskUse(slot.folder), at: Date.now() };
    writeWarmRecord(slot, { ...contents, size });
    keepSlot(slot, WARM);
  } catch {
    await removeSlot(slot);
  }
  let places = MAX_KEPT;
  trimKept(warmSlots(store.home), ({ size }) => {
    if (size.bytes > room || places === 0) return false;
    places -= 1;
    room -= size.bytes;
    return true;
  });
}
