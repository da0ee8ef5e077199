import * as z from "zod";
import { evidenceItemSchema } from "../../../base/evidence.ts";
import type { Session } from "../session.ts";

const { status } = evidenceItemSchema.shape;

const itemSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agentMessage"), text: z.string() }),
  z.object({
    type: z.literal("commandExecution"),
    id: z.string(),
    status,
    command: z.string(),
    exitCode: z.number().nullish(),
  }),
  z.object({
    type: z.literal("fileChange"),
    id: z.string(),
    status,
    changes: z.array(z.object({ path: z.string(), diff: z.string() })),
  }),
]);

const tokensSchema = z.object({ inputTokens: z.number(), outputTokens: z.number() });

const errorSchema = z.object({
  message: z.string(),
  additionalDetails: z.string().nullish(),
});

const paramsSchema = z.object({
  threadId: z.string(),
  delta: z.string().optional(),
  // Kinds of item that are no evidence, and those that a later Codex adds, are passed over.
  item: itemSchema.optional().catch(undefined),
  tokenUsage: z.object({ total: tokensSchema, last: tokensSchema }).optional(),
  error: errorSchema.optional(),
  turn: z.object({ status: z.string(), error: errorSchema.nullish() }).optional(),
});

/** Follows one turn's notifications. `finish` gets the turn's error, or nothing when it completed. */
export function followTurn(
  session: Session,
  finish: (error: string | undefined) => void,
): (method: string, params: unknown) => void {
  const { transcript } = session;
  let started = false;
  // Totals cover the whole thread, earlier turns included.
  let earlier: z.infer<typeof tokensSchema> | undefined;

  return (method, raw) => {
    const params = paramsSchema.safeParse(raw).data;
    if (!params) return;
    const { threadId, delta, item, tokenUsage, error, turn } = params;
    if (method === "error" && error) {
      session.trouble = wordsOf(error);
      return;
    }
    if (method !== "warning") session.active();

    if (item?.type === "fileChange") transcript.observe(item);
    if (item?.type === "commandExecution") {
      const { exitCode, ...seen } = item;
      transcript.observe({ ...seen, ...(typeof exitCode === "number" && { exit_code: exitCode }) });
    }

    // A sub-agent's commands are evidence, but its messages and its end are not this turn's.
    if (threadId !== transcript.threadId) return;
    if (method === "turn/started") started = true;
    if (!started) return;
    if (method === "item/agentMessage/delta") transcript.stream(delta ?? "");
    if (method === "item/completed" && item?.type === "agentMessage") transcript.say(item.text);
    if (tokenUsage) {
      const { total, last } = tokenUsage;
      earlier ??= {
        inputTokens: total.inputTokens - last.inputTokens,
        outputTokens: total.outputTokens - last.outputTokens,
      };
      transcript.usage.input_tokens = total.inputTokens - earlier.inputTokens;
      transcript.usage.output_tokens = total.outputTokens - earlier.outputTokens;
    }
    if (method === "turn/completed" && turn) {
      if (turn.status === "completed") finish(undefined);
      else finish(turn.error ? wordsOf(turn.error) : `the turn ended as ${turn.status}.`);
    }
  };
}

function wordsOf({ message, additionalDetails }: z.infer<typeof errorSchema>): string {
  return additionalDetails ? `${message} (${additionalDetails})` : message;
}
