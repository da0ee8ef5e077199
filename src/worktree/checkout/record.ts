import * as z from "zod";

/** What a checkout holds, as its next use needs to know it. */
export const checkoutRecordSchema = z.object({
  /** Or a commit. */
  tree: z.string(),
  /** Of the settings that the files were written with. */
  digest: z.string(),
  has_lfs: z.boolean(),
  /** The files that were checked out in spite of the sparse patterns. */
  widened: z.array(z.string()),
  /** The commit of each submodule, by path. */
  gitlinks: z.record(z.string(), z.string()),
  /** The commit that `tree` was made from, and the entries that it lacks, as lines for `update-index --index-info`. */
  withheld: z.object({ from: z.string(), entries: z.array(z.string()) }),
});

export type CheckoutRecord = z.infer<typeof checkoutRecordSchema>;
