import * as z from "zod";
import { profileSchema } from "../schemas/profile.ts";
import { continuationSchema } from "./changes.ts";
import { snapshotSchema } from "./snapshot.ts";

/** One program, to be run in a warm worktree. */
export const commandSpecSchema = z.object({
  /** The commit to run on, in the private store. */
  commit: z.string(),
  /** The change whose live sandbox it runs in. Without one, it runs on the owner's own code. */
  change: z.string().optional(),
  step: profileSchema.shape.validation.element,
  network: z.boolean(),
  /** The profile whose preparation the worktree gets. Without `prepare`, that is left for a later command. */
  profile: profileSchema.nullable(),
  prepare: z.boolean(),
  fresh: z.boolean(),
  has_input: z.boolean().default(false),
  /** The caller has chosen between HEAD and the work tree, and need not be told what the other holds. */
  is_placed: z.boolean().default(false),
  /** Whether the files that it changes become a proposal. */
  propose: z.coerce.boolean(),
  /** What such a proposal builds on. Null where none can. */
  origin: z
    .object({
      base: z.string().nullable(),
      snapshot: snapshotSchema.nullable(),
      continues: continuationSchema.nullable().default(null),
      scopes: z.array(z.array(z.string())),
    })
    .nullable()
    .default(null),
});

export const leftOutSchema = z.object({ path: z.string(), rule: z.string() });

/** What is particular to a command's task, whose kind is `job`. */
export const jobDataSchema = z.object({
  /** Where the program's own output starts in the log, once preparation has passed. */
  output_from: z.number().optional(),
  /** The preparation step that did not pass. The program was then not started. */
  failed_preparation: z.string().optional(),
  /** What the caller should know of the files that it runs on. */
  notes: z.array(z.string()).optional(),
  /** The changes that it made and that no proposal may hold. */
  left_out: z.array(leftOutSchema).optional(),
  /** The files that it changed, if they did not become a proposal. */
  changed: z.array(z.string()).optional(),
  /** The tree with those changes. No ref holds it, so git may prune it after an hour. */
  tree: z.string().optional(),
  /** The title that the caller gave, for its proposal. */
  title: z.string().optional(),
  /** The folder that it ran in. */
  worktree: z.string().optional(),
  /** The images that it wrote. A copy of each is kept, under its place in this list. */
  images: z.array(z.string()).optional(),
});

export type CommandSpec = z.infer<typeof commandSpecSchema>;
export type LeftOut = z.infer<typeof leftOutSchema>;
export type JobData = z.infer<typeof jobDataSchema>;
