import * as z from "zod";
import { commitRecordSchema } from "./proposals.ts";
import { defineTable } from "./table.ts";

/** One file's replacement. Each side is a digest of the bytes on disk, or null for no file. */
const swapSchema = z.object({
  path: z.string(),
  before: z.string().nullable(),
  after: z.string().nullable(),
});

const intentSchema = z.object({
  action: z.enum(["APPLY", "COMMIT", "REVERT"]),
  task_id: z.string(),
  /** Names every temporary file of this write, and marks its index lock. */
  token: z.string(),
  git_dir: z.string(),
  /** HEAD when the write began. */
  head: z.string().nullable(),
  swaps: z.array(swapSchema),
  /** The folders that exist only for the proposal's files, parents first. They are removed once empty. */
  folders: z.array(z.string()),
  /** Every new version lies beside its target. Until then, no target has changed. */
  staged: z.boolean(),
  /** The git process that may still be writing to the repository. */
  child: z.string().optional(),
  /** The commit that the branch is about to move to. */
  commit: commitRecordSchema.optional(),
  approval_id: z.string().optional(),
  /** The write has taken effect, and only its temporary files remain. */
  done: z.boolean(),
});

export type Swap = z.infer<typeof swapSchema>;
export type Intent = z.infer<typeof intentSchema>;

/** One row for each repository that is being written to. The row is the lock, and its intent is what recovery needs. */
export const journal = defineTable(
  "journal",
  z.object({ root: z.string(), owner: z.string().nullable(), intent: intentSchema.nullable() }),
  ["intent"],
);
