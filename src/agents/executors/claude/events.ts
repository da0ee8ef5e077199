import * as z from "zod";
import type { EvidenceItem } from "../../../base/evidence.ts";
import type { Transcript } from "../transcript.ts";

const inputSchema = z
  .object({
    command: z.string(),
    file_path: z.string(),
    content: z.string(),
    old_string: z.string(),
    new_string: z.string(),
    run_in_background: z.boolean(),
  })
  .partial()
  .catch({});

const blockSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: inputSchema }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    is_error: z.boolean().optional(),
    content: z.string().catch(""),
  }),
]);

const messageSchema = z.object({ content: z.array(blockSchema.optional().catch(undefined)).catch([]) });

const resultSchema = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  errors: z.array(z.string()).default([]),
  total_cost_usd: z.number().optional(),
  usage: z.object({
    input_tokens: z.number(),
    cache_creation_input_tokens: z.number().default(0),
    cache_read_input_tokens: z.number().default(0),
    output_tokens: z.number(),
  }),
  permission_denials: z.array(z.object({ tool_use_id: z.string() })).default([]),
});

export const eventSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    subtype: z.string(),
    session_id: z.string().optional(),
    tool_use_id: z.string().optional(),
    error: z.string().optional().catch(undefined),
  }),
  z.object({ type: z.literal("assistant"), message: messageSchema, error: z.unknown().optional() }),
  z.object({ type: z.literal("user"), message: messageSchema, isReplay: z.boolean().optional() }),
  z.object({
    type: z.literal("stream_event"),
    event: z.object({ delta: z.object({ text: z.string().optional() }).optional() }),
  }),
  resultSchema,
]);

export type ClaudeResult = z.infer<typeof resultSchema>;
type Message = z.infer<typeof messageSchema>;
type ToolUse = Extract<z.infer<typeof blockSchema>, { type: "tool_use" }>;

/** Pairs each tool call with its result or its denial. */
export class ClaudeToolCalls {
  readonly #open = new Map<string, ToolUse>();
  readonly #transcript: Transcript;

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  follow({ content }: Message): void {
    for (const block of content) {
      if (block?.type === "tool_use") {
        this.#open.set(block.id, block);
        const item = itemOf(block, "inProgress");
        if (item.type !== "toolCall") this.#transcript.observe(item);
      } else if (block?.type === "tool_result") {
        this.#settle(block.tool_use_id, block.is_error === true, block.content);
      }
    }
  }

  deny(id: string): void {
    const call = this.#open.get(id);
    const item = call ? itemOf(call, "declined") : this.#transcript.items.get(id);
    this.#open.delete(id);
    if (item) this.#transcript.observe({ ...item, status: "declined" });
  }

  #settle(id: string, failed: boolean, output: string): void {
    const call = this.#open.get(id);
    this.#open.delete(id);
    // The result of a background command says only that it started.
    if (!call || (call.input.run_in_background && !failed)) return;
    // A tool that was withheld is not among the permission denials.
    const withheld = output.includes("No such tool available");
    const item = itemOf(call, failed ? (withheld ? "declined" : "failed") : "completed");
    // Claude Code gives the exit status only of a command that it takes to have failed.
    const exitCode = failed ? /^Exit code (\d+)/.exec(output)?.[1] : 0;
    if (item.type === "commandExecution" && exitCode !== undefined) item.exit_code = Number(exitCode);
    if (failed || item.type !== "toolCall") this.#transcript.observe(item);
  }
}

function itemOf({ id, name, input }: ToolUse, status: EvidenceItem["status"]): EvidenceItem {
  const { command, file_path: path, content, old_string, new_string } = input;
  if (name === "Bash") return { id, type: "commandExecution", status, command: command ?? "" };
  if ((name === "Edit" || name === "Write") && path !== undefined) {
    const diff = content ?? `${marked("-", old_string)}\n${marked("+", new_string)}`;
    return { id, type: "fileChange", status, changes: [{ path, diff }] };
  }
  return { id, type: "toolCall", status, tool: path === undefined ? name : `${name} ${path}` };
}

function marked(sign: string, text = ""): string {
  return sign + text.replaceAll("\n", `\n${sign}`);
}
