import * as z from "zod";

export const uncommittedFileSchema = z.object({
  path: z.string(),
  status: z.enum(["added", "modified", "deleted"]),
  additions: z.number(),
  deletions: z.number(),
});

/** The owner's uncommitted changes, as a commit on the base in the private store. */
export const snapshotSchema = z.object({
  commit: z.string(),
  tree: z.string(),
  files: z.array(uncommittedFileSchema),
  /** The files and folders that were chosen, if the rest of the owner's changes was left out. */
  only: z.array(z.string()).optional(),
});
