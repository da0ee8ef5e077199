import * as z from "zod";
import {
  PROPOSAL_STATES,
  repairSchema,
  warningSchema,
  writtenFiles,
  type Proposal,
  type ProposalFile,
  type ProposalOutline,
} from "../../base/db/proposals.ts";
import { uncommittedFileSchema } from "../../base/db/snapshot.ts";
import { ownerStepSchema } from "../../base/schemas/owner-step.ts";

export const fileSummarySchema = z.object({
  path: z.string(),
  status: z.enum(["added", "modified"]),
  additions: z.number(),
  deletions: z.number(),
});

export const revisionSchema = z.object({ change_id: z.string(), revision: z.number() });

export const proposalSummarySchema = revisionSchema.extend({
  /** Null when the repository was unborn. */
  base_head: z.string().nullable(),
  tree: z.string(),
  /** What a person must carry out. They come before the patch, and are not in `files` or the diff. */
  owner_steps: z.array(ownerStepSchema).optional(),
  files: z.array(fileSummarySchema),
  /** The owner's own changes that it builds on. They are in the tree, and not in `files` or the diff. */
  uncommitted: z.array(uncommittedFileSchema).optional(),
  superseded_by: z.string().optional(),
  repairs: z.array(repairSchema),
  warnings: z.array(warningSchema),
});

export const newProposalSchema = z.object({
  task_id: z.string(),
  /** A rebase of an applied proposal is applied already. */
  proposal_state: z.enum(PROPOSAL_STATES),
  ...proposalSummarySchema.shape,
});

export type FileSummary = z.infer<typeof fileSummarySchema>;
export type ProposalSummary = z.infer<typeof proposalSummarySchema>;
export type NewProposal = z.infer<typeof newProposalSchema>;

export function summarizeFile({ path, before, additions, deletions }: ProposalFile): FileSummary {
  return { path, status: before === null ? "added" : "modified", additions, deletions };
}

export function summarizeProposal(proposal: Proposal): ProposalSummary {
  const { base, tree, files, snapshot, superseded_by, repairs, warnings } = proposal;
  return {
    ...revisionFields(proposal),
    base_head: base,
    tree,
    ...(proposal.steps && { owner_steps: proposal.steps.list }),
    files: files.map(summarizeFile),
    ...(snapshot && { uncommitted: snapshot.files }),
    ...(superseded_by !== null && { superseded_by }),
    repairs,
    warnings,
  };
}

/** Every result that names a proposal has these. */
export function revisionFields({ change_id, revision }: ProposalOutline): z.infer<typeof revisionSchema> {
  return { change_id, revision };
}

export function changedPathsField(proposal: Proposal): { changed_paths: string[] } {
  return { changed_paths: writtenFiles(proposal).map(({ path }) => path) };
}
