import * as z from "zod";
import { PatchgateError } from "../../base/errors.ts";
import { MAX_PATCH_FILES } from "../../base/limits.ts";
import { editSchema, type Edit } from "../../patch/edits.ts";
import { diffFromText, type PatchSource } from "../../patch/intake.ts";
import { keepPart } from "../../changes/proposals/keep.ts";
import { rebaseProposal } from "../../changes/proposals/rebase.ts";
import { submitPatch } from "../../changes/proposals/submit.ts";
import { newProposalSchema } from "../../changes/proposals/summary.ts";
import { validateProposal, validationResultSchema } from "../../changes/proposals/validate.ts";
import { headValidationSchema, validateHead } from "../../changes/proposals/validate-head.ts";
import { allowedPaths, at, id, uncommittedPaths, waitSeconds } from "../arguments.ts";
import { defineOperation } from "../definition.ts";
import { ownerStepSchema } from "../../base/schemas/owner-step.ts";

const dropPaths = z.array(z.string().min(1)).optional().describe("Leave out the parent's changes to these.");

const verbatim = z.boolean().optional().describe("Text that looks damaged is meant as it is.");

const ownerSteps = z
  .array(ownerStepSchema)
  .optional()
  .describe("For files or folders; the user must approve. Edits name the paths after these.");

const rejectedPatch = z.string().optional().describe("In place of diff: the id from a refusal.");

const title = z.string().optional().describe("One line: what it does. The default commit message.");

export const proposalOperations = {
  submit_controlled_patch: defineOperation({
    description:
      "Propose a change as a diff or as edits. It may edit tracked text files and add new ones. Old text must match exactly. No file is written: validate it, then show the user the diff.",
    effect: "adds",
    principal: "model",
    input: {
      workspace_id: id,
      base_head: id.describe('Current HEAD (7+ digits), or "unborn".'),
      title,
      diff: z.string().optional().describe("A unified diff, or *** Begin Patch format."),
      edits: z
        .array(editSchema)
        .optional()
        .describe("In place of diff: old_text and new_text, or a file's whole content."),
      parent_task_id: id.optional().describe("Build on this proposal's files, to send only a fix."),
      drop_paths: dropPaths,
      at,
      uncommitted_paths: uncommittedPaths,
      allowed_paths: allowedPaths,
      verbatim,
      owner_steps: ownerSteps,
      rejected_patch: rejectedPatch,
    },
    output: newProposalSchema,
    run: (context, { diff, edits, ...input }) =>
      submitPatch(context, { ...input, source: sourceOf({ ...input, diff, edits }) }),
  }),
  submit_patch_file: defineOperation({
    description: "Propose a patch file's exact bytes, whatever their encoding, on today's HEAD or a parent.",
    effect: "adds",
    principal: "model",
    input: {
      workspace_id: id,
      title,
      bytes: z.instanceof(Buffer).optional(),
      folder: z
        .string()
        .optional()
        .describe("Where in the repository the patch was given, with forward slashes."),
      parent_task_id: id.optional(),
      drop_paths: dropPaths,
      at,
      uncommitted_paths: uncommittedPaths,
      allowed_paths: allowedPaths,
      verbatim,
      owner_steps: ownerSteps,
      rejected_patch: rejectedPatch,
    },
    output: newProposalSchema,
    ledgerName: () => "submit_controlled_patch",
    run: (context, { bytes, folder, ...input }) =>
      submitPatch(context, { ...input, source: bytes && { diff: bytes, folder } }),
  }),
  validate_controlled_patch: defineOperation({
    description:
      "Run the workspace's validation profile on a proposal, in a temporary worktree: PASS, FAIL or INCOMPLETE, with findings. While ready is false or checks_pending, call again.",
    effect: "runs",
    principal: "model",
    input: {
      patch_task_id: id,
      wait_seconds: waitSeconds,
      rerun: z.boolean().optional().describe("Ignore a stored verdict."),
    },
    output: validationResultSchema,
    run: (context, input) =>
      validateProposal(context, input.patch_task_id, { waitSeconds: input.wait_seconds, rerun: input.rerun }),
  }),
  rebase_controlled_patch: defineOperation({
    description:
      "After BASE_MOVED, merge a proposal onto today's HEAD. The new revision needs its own validation and review. An applied one stays applied.",
    effect: "adds",
    principal: "model",
    input: { patch_task_id: id, at, uncommitted_paths: uncommittedPaths },
    output: newProposalSchema,
    run: (context, { patch_task_id, ...place }) => rebaseProposal(context, patch_task_id, place),
  }),
  keep_part: defineOperation({
    description: "Make a new revision that leaves out some of a proposal's files or hunks.",
    effect: "adds",
    principal: "model",
    input: {
      patch_task_id: id,
      without: z
        .array(z.strictObject({ path: z.string(), hunks: z.array(z.int().min(0)).min(1).optional() }))
        .min(1)
        .max(MAX_PATCH_FILES)
        .describe("Hunks count from 0 in the file's diff. Without hunks, the whole file is left out."),
    },
    output: newProposalSchema,
    run: (context, input) => keepPart(context, input.patch_task_id, input.without),
  }),
  validate_head: defineOperation({
    description: "Run the workspace's validation profile on HEAD, to see whether the profile works.",
    effect: "runs",
    principal: "model",
    input: { workspace_id: id, rerun: z.boolean().optional(), wait_seconds: waitSeconds },
    output: headValidationSchema,
    run: (context, { workspace_id, rerun, wait_seconds }) =>
      validateHead(context, workspace_id, { rerun, waitSeconds: wait_seconds }),
  }),
};

interface SourceArguments {
  diff?: string;
  edits?: Edit[];
  rejected_patch?: string;
  drop_paths?: unknown[];
  owner_steps?: unknown[];
}

/** Undefined if the call brings no patch of its own. An empty value beside a real one comes from a model that fills in every field. */
function sourceOf({
  diff,
  edits,
  rejected_patch,
  drop_paths,
  owner_steps,
}: SourceArguments): PatchSource | undefined {
  if (!diff && !edits?.length && (rejected_patch || drop_paths?.length || owner_steps?.length))
    return undefined;
  if (edits && !diff) return { edits };
  if (diff !== undefined && !edits?.length) return diffFromText(diff);
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    "Exactly one of diff and edits is required.",
    "Send one of them.",
  );
}
