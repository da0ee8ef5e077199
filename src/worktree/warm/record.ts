import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { checkoutRecordSchema } from "../checkout/record.ts";
import { readJson } from "../files.ts";
import type { Slot } from "../pool/slots.ts";

/** What a warm slot holds. */
const warmSchema = z.object({
  /** The change whose commands last ran in it. */
  change: z.string().optional(),
  /** The change from whose source something in it may have been built. */
  built_from: z.string().optional(),
  checkouts: z.record(z.string(), checkoutRecordSchema),
  copied: z.array(z.string()),
  /** The untracked files and folders that preparation made. They stay, also where git does not ignore them. */
  made: z.array(z.string()),
  /** The preparation whose results are still there, by its spec's digest. */
  prepared: z.string().nullable(),
  /** `bytes` was measured at that time, and has since grown by what the disk lost during each use. */
  size: z.object({ bytes: z.number(), at: z.number() }),
  released_at: z.number(),
});

export type WarmRecord = z.infer<typeof warmSchema>;

export function readWarmRecord(slot: Slot): WarmRecord | undefined {
  return readJson(join(slot.folder, "warm.json"), warmSchema);
}

export function writeWarmRecord(slot: Slot, record: WarmRecord): void {
  writeFileSync(join(slot.folder, "warm.json"), JSON.stringify(record));
}
