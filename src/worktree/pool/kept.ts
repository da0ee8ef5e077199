import { uptime } from "node:os";
import { abandonSlot, claimSlot, isKept, listSlots, type Slot } from "./slots.ts";

interface Dated {
  released_at: number;
}

/** The slots of a repository that wait under one holder for their next use, each with its record. */
export interface KeptSlots<Kept extends Dated> {
  home: string;
  holder: string;
  read: (slot: Slot) => Kept | undefined;
  /** How much work a slot saves. */
  worth?: (record: Kept) => number;
}

/** Those of most worth first, and then the most recently used. */
function listKept<Kept extends Dated>({
  home,
  holder,
  read,
  worth,
}: KeptSlots<Kept>): { slot: Slot; record?: Kept }[] {
  return listSlots(home)
    .filter((slot) => isKept(slot) && slot.holder === holder)
    .map((slot) => {
      const record = read(slot);
      return { slot, record, worth: record ? (worth?.(record) ?? 0) : -1, at: record?.released_at ?? 0 };
    })
    .sort((a, b) => b.worth - a.worth || b.at - a.at);
}

/** Claims the first slot that suits. */
export function takeFrom<Kept extends Dated>(
  slots: KeptSlots<Kept>,
  suits: (record: Kept) => boolean = () => true,
): { slot: Slot; record: Kept } | undefined {
  for (const listed of listKept(slots)) {
    const slot = listed.record && suits(listed.record) ? claimSlot(listed.slot) : undefined;
    if (!slot) continue;
    // Read again: another process may have used the slot since it was listed.
    const record = slots.read(slot);
    // After a power cut, files can lack their content and still bear the old times.
    if (record && record.released_at > Date.now() - uptime() * 1000) return { slot, record };
    abandonSlot(slot);
  }
  return undefined;
}

/** Asks `keeps` about each slot in that order, and leaves the others to the next collection. */
export function trimKept<Kept extends Dated>(slots: KeptSlots<Kept>, keeps: (record: Kept) => boolean): void {
  for (const { slot, record } of listKept(slots)) {
    const surplus = record && keeps(record) ? undefined : claimSlot(slot);
    if (surplus) abandonSlot(surplus);
  }
}
