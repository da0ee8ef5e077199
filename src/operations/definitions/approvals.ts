import * as z from "zod";
import {
  answerApproval,
  recordRefusedAnswer,
  rejectProposal,
  withdrawApproval,
} from "../../changes/approvals/answers.ts";
import { obstaclesTo, obstacleTo } from "../../changes/approvals/obstacle.ts";
import { findApproval, statusOf } from "../../changes/approvals/requests.ts";
import { describeApproval } from "../../changes/approvals/summary.ts";
import { PatchgateError } from "../../base/errors.ts";
import { ownerStep } from "../../base/next-step.ts";
import { shortId } from "../../base/text.ts";
import { spellBytes } from "../../base/utf8.ts";
import { type Approval, liveApprovals, pendingApprovals } from "../../base/db/approvals.ts";
import { record } from "../../base/db/ledger.ts";
import { findProposal, readDiff } from "../../base/db/proposals.ts";
import { enterProposal } from "../../changes/proposals/enter.ts";
import { requireAllowed } from "../../changes/proposals/transitions.ts";
import type { Context } from "../../workspaces/context.ts";
import { workspaceEvenUnlisted } from "../../workspaces/registry.ts";
import { id } from "../arguments.ts";
import { defineOperation } from "../definition.ts";
import { replacingDiff } from "../view/changes.ts";
import {
  findRequest,
  reachesRequest,
  type RequestView,
  requestViewSchema,
  viewRequest,
} from "../view/requests.ts";

const reason = z.string().optional().describe("The model reads it.");

/** An answer writes its own entry, which names the action that was asked for. */
const ownEntry = (): undefined => undefined;

export const approvalOperations = {
  list_requests: defineOperation({
    description: "The requests that wait for a person's answer, and the approvals that can still be used.",
    effect: "reads",
    principal: "model",
    input: {},
    output: z.object({ requests: z.array(requestViewSchema), approved: z.array(requestViewSchema) }),
    run: async ({ db }) => ({
      requests: pendingApprovals(db).map((approval) => viewRequest(approval)),
      approved: liveApprovals(db).map((approval) => viewRequest(approval)),
    }),
  }),
  read_request: defineOperation({
    description: "A request, with the lines and the diff that a person must see before they answer it.",
    effect: "reads",
    principal: "model",
    input: {
      request_id: id.describe("Any unique start of its id or, while it is open, of its proposal's."),
      listed_files: z.int().min(1).optional().describe("The most files that the summary names."),
    },
    output: z.object({
      request: requestViewSchema,
      summary: z.array(z.string()),
      diff: z.string().optional(),
    }),
    async run(context, { request_id, listed_files }) {
      const approval = findRequest(context.db, request_id);
      const refusal = outOfReach(context, approval);
      if (refusal) throw refusal;
      return {
        request: viewRequest(approval, await obstaclesTo(context, [approval])),
        summary: describeApproval(context, approval, listed_files),
        diff: await diffFor(context, approval),
      };
    },
  }),
  approve_request: defineOperation({
    description: "Let the action that was asked for happen, once.",
    effect: "controls",
    principal: "person",
    input: { request_id: id, comment: reason },
    output: requestViewSchema,
    ledgerName: ownEntry,
    run: async (context, input) => answer(context, input, "approved"),
  }),
  reject_request: defineOperation({
    description:
      "Refuse the action that was asked for, or withdraw its approval. Saying no grants nothing, so it needs no person.",
    effect: "controls",
    principal: "model",
    input: { request_id: id, comment: reason },
    output: requestViewSchema,
    ledgerName: ownEntry,
    run: async (context, input) => answer(context, input, "rejected"),
  }),
  withdraw_approval: defineOperation({
    description: "Take an approval back, and let its request wait again.",
    effect: "controls",
    principal: "person",
    input: { request_id: id },
    output: requestViewSchema,
    ledgerName: ownEntry,
    async run(context, { request_id }) {
      const approval = findApproval(context.db, request_id);
      const refusal = approval && outOfReach(context, approval);
      if (refusal) throw refusal;
      return viewRequest(withdrawApproval(context, request_id, callerChannel(context)));
    },
  }),
  reject_proposal: defineOperation({
    description: "Say no to a proposal, whether or not anything was asked.",
    effect: "controls",
    principal: "person",
    input: { patch_task_id: id, comment: reason },
    output: z.object({ state: z.literal("rejected") }),
    ledgerName: ownEntry,
    async run(context, input) {
      const { workspace, proposal } = await enterProposal(context, input.patch_task_id);
      requireAllowed(proposal, "reject");
      rejectProposal(context, workspace.root, proposal, callerChannel(context), input.comment);
      return { state: "rejected" as const };
    },
  }),
  record_non_answer: defineOperation({
    description: "Enter in the ledger a dialog that was declined, or an answer that nobody had asked for.",
    effect: "adds",
    principal: "model",
    input: {
      request_id: id.optional(),
      ignored: z.string().optional().describe("Why an answer does not count."),
    },
    output: z.object({}),
    ledgerName: ownEntry,
    async run({ db, call }, { request_id = "", ignored }) {
      const approval = findApproval(db, request_id);
      if (ignored !== undefined) recordRefusedAnswer(db, call.client, ignored, approval);
      else if (approval) {
        const { action, root, task_id } = approval;
        record(db, { client: call.client, action: `approve ${action}`, root, task_id, outcome: "declined" });
      }
      return {};
    },
  }),
};

/** The diff of an APPLY leads from the files on disk to the files afterwards. */
async function diffFor(context: Context, { action, root, task_id }: Approval): Promise<string | undefined> {
  const { db } = context;
  const proposal = task_id === null ? undefined : findProposal(db, task_id);
  if (!proposal) return undefined;
  const workspace = action === "APPLY" && workspaceEvenUnlisted(context, root);
  const replacing = workspace ? await replacingDiff(context, { workspace, proposal }) : undefined;
  return spellBytes(replacing?.patch ?? readDiff(db, proposal.task_id));
}

async function answer(
  context: Context,
  { request_id, comment }: { request_id: string; comment?: string },
  outcome: "approved" | "rejected",
): Promise<RequestView> {
  const { db } = context;
  const approval = findApproval(db, request_id);
  const channel = callerChannel(context);
  if (approval) {
    const promisesAction = outcome === "approved" && statusOf(approval) === "pending";
    const refusal =
      outOfReach(context, approval) ?? (promisesAction && (await obstacleTo(context, approval)));
    if (refusal) {
      recordRefusedAnswer(db, channel, refusal.message, approval);
      throw refusal;
    }
  }
  return viewRequest(answerApproval(context, request_id, outcome, channel, comment));
}

function outOfReach(context: Context, approval: Approval): PatchgateError | undefined {
  if (reachesRequest(context, approval)) return undefined;
  const message = `The request ${shortId(approval.id)} is about a repository that is not served here.`;
  return new PatchgateError("UNKNOWN_WORKSPACE", message, ownerStep("patchgate approve", "answer it"));
}

export function callerChannel({ call }: Context): string {
  return call.person ?? call.client;
}
