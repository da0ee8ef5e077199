import * as z from "zod";
import { findingSchema } from "../finding.ts";
import { profileSchema } from "../schemas/profile.ts";
import { continuationSchema } from "./changes.ts";
import { warningSchema } from "./proposals.ts";
import { snapshotSchema } from "./snapshot.ts";

export const validationSpecSchema = z.object({
  /** The commit to run on, in the private store. */
  commit: z.string(),
  profile: profileSchema,
  /** The commit that it is compared with. Null when there is none, and for a run on HEAD. */
  base: z.string().nullable(),
  rerun: z.boolean(),
});

/** The further runs that follow a verdict. */
export const checksSpecSchema = validationSpecSchema
  .pick({ commit: true, profile: true, base: true, rerun: true })
  .extend({
    validation_id: z.string(),
    /** What the audit finds in the diff. */
    audit: z.array(findingSchema),
  });

const changeOrderSchema = z.object({
  base: z.string().nullable(),
  snapshot: snapshotSchema.nullable().default(null),
  /** What the proposal is to warn of, such as the untracked files that the snapshot leaves out. */
  warnings: z.array(warningSchema).default([]),
  /** The proposal that is refined. */
  parent: z.object({ candidate: z.string(), tree: z.string() }).nullable(),
  continues: continuationSchema.nullable().default(null),
  scopes: z.array(z.array(z.string())),
  max_rounds: z.number(),
});

/** What one run of an agent is to do. Without `change`, the agent only reads. */
export const agentSpecSchema = z.object({ instruction: z.string(), change: changeOrderSchema.optional() });

export type ValidationSpec = z.infer<typeof validationSpecSchema>;
export type ChecksSpec = z.infer<typeof checksSpecSchema>;
export type AgentSpec = z.infer<typeof agentSpecSchema>;
export type ChangeOrder = z.infer<typeof changeOrderSchema>;
