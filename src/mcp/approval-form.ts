import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import * as z from "zod";
import { PatchgateError } from "../base/errors.ts";
import { shortId } from "../base/text.ts";
import { visible } from "../base/visible.ts";
import { callOperation } from "../operations/call.ts";
import type { Engine } from "../operations/engine.ts";
import type { RequestView } from "../operations/view/requests.ts";

const CHANNEL = "elicitation";
const LISTED_FILES = 20;
const MAX_SUMMARY_CHARS = 6000;
const MAX_DIFF_CHARS = 3000;

export interface ApprovalDialog {
  request: RequestView;
  form: ElicitRequestFormParams;
}

/** The dialog for a request. There is none if a message or profile would have to be cut to fit. */
export async function dialogFor(engine: Engine, request_id: string): Promise<ApprovalDialog | undefined> {
  const input = { request_id, listed_files: LISTED_FILES };
  const { request, summary, diff } = await callOperation(engine, { client: CHANNEL }, "read_request", input);
  const text = summary.join("\n");
  if (text.length > MAX_SUMMARY_CHARS) return undefined;
  const form: ElicitRequestFormParams = {
    message: text + diffPart(request_id, diff),
    requestedSchema: {
      type: "object",
      // The decision has no default, so a host that accepts forms unseen approves nothing.
      properties: {
        decision: { type: "string", title: request.action, enum: ["approve", "reject"] },
        comment: { type: "string", title: "Comment", description: "With a rejection, the model reads it." },
      },
      required: ["decision"],
    },
  };
  return { request, form };
}

function diffPart(requestId: string, diff: string | undefined): string {
  if (!diff) return "";
  if (diff.length <= MAX_DIFF_CHARS) return `\n\n${visible(diff)}`;
  return `\n\nThe diff is too long for this dialog. Read it with: patchgate approve ${shortId(requestId)}`;
}

const replySchema = z.union([
  z.object({ action: z.literal("decline") }),
  z.object({
    action: z.literal("accept"),
    content: z.object({ decision: z.enum(["approve", "reject"]), comment: z.string().nullish() }),
  }),
]);

/**
 * Records what came back from a dialog, and gives the refusal if it was declined. Some hosts decline every dialog without
 * showing it, so a declined request stays in the queue, as does one whose dialog was dismissed.
 */
export async function takeReply(
  engine: Engine,
  { request_id, action }: RequestView,
  reply: unknown,
): Promise<PatchgateError | undefined> {
  const { data } = replySchema.safeParse(reply);
  if (!data) return undefined;
  if (data.action === "decline") {
    await callOperation(engine, { client: CHANNEL }, "record_non_answer", { request_id });
    return new PatchgateError(
      "APPROVAL_REQUIRED",
      `The dialog for this ${action} was declined.`,
      `Ask the user what they want. If they saw no dialog, they can run \`patchgate approve ${shortId(request_id)}\`; then repeat this exact call.`,
      { request_id, status: "declined" },
    );
  }
  const { decision, comment } = data.content;
  try {
    const answer = { request_id, comment: comment ?? undefined };
    await callOperation(engine, { client: CHANNEL, person: CHANNEL }, `${decision}_request`, answer);
  } catch (error) {
    // The answer came too late, which the ledger now says. Repeating the call tells where things stand.
    if (!(error instanceof PatchgateError) || error.code !== "INVALID_STATE_TRANSITION") throw error;
  }
  return undefined;
}
