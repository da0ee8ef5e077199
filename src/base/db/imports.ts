import * as z from "zod";
import { defineTable } from "./table.ts";

const rowSchema = z.object({
  file: z.string(),
  /** Names the record to people, as in `proposal 3f2a…`. */
  subject: z.string(),
  /** The record's digest, so that a refused record is tried again once it has been corrected. */
  digest: z.string(),
  /** `waiting`: the cause can pass, so the next start tries again. */
  outcome: z.enum(["imported", "waiting", "refused"]),
  problem: z.object({ message: z.string(), hint: z.string() }).nullable(),
});

export type ImportRow = z.infer<typeof rowSchema>;

/** What became of each record. A row outlives its task, so a pruned proposal does not come back. */
export const imports = defineTable("imports", rowSchema, ["problem"]);
