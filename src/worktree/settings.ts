import * as z from "zod";
import { innerPathSchema } from "../base/schemas/inner-path.ts";

export const worktreeSettingsSchema = z.strictObject({
  recycle: z.boolean().default(true).describe("Keep finished worktrees and reset them for the next run."),
  pool_size: z.int().min(0).max(64).default(2).describe("How many idle worktrees are kept."),
  pool_max_mb: z.int().min(0).default(4096).describe("The disk space that idle worktrees may take, in MiB."),
  warm_max_mb: z
    .int()
    .min(0)
    .default(16_384)
    .describe("The disk space that the warm worktrees of commands may take between uses, in MiB."),
  cache_max_mb: z
    .int()
    .min(0)
    .default(4096)
    .describe(
      "The disk space that cached outputs, downloads and builds may take, in MiB. 0 turns the caches off.",
    ),
  creation_timeout_seconds: z
    .int()
    .min(1)
    .max(86_400)
    .default(600)
    .describe("How long it may take to provide a worktree."),
  copy: z
    .array(innerPathSchema)
    .default([])
    .describe("Untracked files, folders or globs to copy from your checkout into every worktree."),
  submodules: z
    .union([z.boolean(), z.literal("checked_out")])
    .default(true)
    .describe(
      "Check out submodules from your local copies. checked_out: only those that you have. The folders of the others, or with false of all, stay empty.",
    ),
  lfs: z
    .boolean()
    .default(true)
    .describe("Provide Git LFS content from local storage. If false, LFS files stay pointers."),
  sparse: z
    .boolean()
    .default(true)
    .describe("Follow your sparse checkout, if you have one. If false, every file is checked out."),
});

export interface WorktreeSettings extends z.infer<typeof worktreeSettingsSchema> {
  /** The workspace's own. They and the default ones are in neither a worktree's files nor its git objects. */
  protected_paths?: readonly string[];
}
