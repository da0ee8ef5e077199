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
  /**
   * Files in which the owner edited the proposal's own lines, each with the blob that their last edit left. The candidate
   * holds both, so REVERT cannot part them.
   */
  mixed: z.array(z.object({ path: z.string(), oid: z.string() })),
});

/** The owner's last version of a mixed file, or undefined for any other. */
export function touchUpOf(snapshot: z.infer<typeof snapshotSchema> | null, path: string): string | undefined {
  return snapshot?.mixed.find((file) => file.path === path)?.oid;
}
