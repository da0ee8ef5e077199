import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { checkoutRecordSchema } from "../checkout/record.ts";
import { readJson } from "../files.ts";
import type { Slot } from "./slots.ts";

/** What an idle slot holds. */
const slotSchema = z.object({
  checkouts: z.record(z.string(), checkoutRecordSchema),
  /** The entries of the top level. */
  names: z.array(z.string()),
  /** The size of the files, and when it was taken. */
  measured: z.object({ bytes: z.number(), at: z.number() }),
  kept_bytes: z.number(),
  released_at: z.number(),
});

export type SlotRecord = z.infer<typeof slotSchema>;

export function readRecord(slot: Slot): SlotRecord | undefined {
  return readJson(join(slot.folder, "record.json"), slotSchema);
}

/** By the file system's clock, which also dates the worktree's files. */
export function recordedAt(slot: Slot): number {
  return statSync(join(slot.folder, "record.json")).mtimeMs;
}

export function writeRecord(slot: Slot, record: SlotRecord): void {
  writeFileSync(join(slot.folder, "record.json"), JSON.stringify(record));
}
