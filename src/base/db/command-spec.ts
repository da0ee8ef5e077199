import * as z from "zod";
import { profileSchema } from "../schemas/profile.ts";
import { continuationSchema } from "./changes.ts";
import { snapshotSchema } from "./snapshot.ts";

/** One program, to be run in a warm worktree. */
export const commandSpecSchema = z.object({
  /** The commit to run on, in the private store. */
  commit: z.string(),
  step: profileSchema.shape.validation.element,
  /** The caller chose the program, so it runs only confined, and sees no protected file. */
  is_free: z.boolean(),
  network: z.boolean(),
  /** The profile whose preparation the worktree gets. Without `prepare`, that is left for a later command. */
  profile: profileSchema.nullable(),
  prepare: z.boolean(),
  sandbox_required: z.boolean(),
  fresh: z.boolean(),
  /** Set if the files that the command changes become a proposal: its base, snapshot and scopes. */
  propose: z
    .object({
      base: z.string().nullable(),
      snapshot: snapshotSchema.nullable(),
      continues: continuationSchema.nullable().default(null),
      scopes: z.array(z.array(z.string())),
    })
    .nullable(),
});

export const leftOutSchema = z.object({ path: z.string(), rule: z.string() });

/** What is particular to a job. */
export const jobDataSchema = z.object({
  /** Where the program's own output starts in the log, once preparation has passed. */
  output_from: z.number().optional(),
  /** The preparation step that did not pass. The program was then not started. */
  failed_preparation: z.string().optional(),
  /** What the caller should know of the files that it runs on. */
  notes: z.array(z.string()).optional(),
  /** The changes that it made and that no proposal may hold. */
  left_out: z.array(leftOutSchema).optional(),
});

export type CommandSpec = z.infer<typeof commandSpecSchema>;
export type LeftOut = z.infer<typeof leftOutSchema>;
export type JobData = z.infer<typeof jobDataSchema>;
