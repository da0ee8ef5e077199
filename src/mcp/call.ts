import type { CallToolResult } from "@modelcontextprotocol/server";
import { PatchgateError, toErrorBody } from "../base/errors.ts";
import { IMAGES, type WithImages } from "../base/images.ts";
import { likelyName } from "../base/issues.ts";
import { MAX_MESSAGE_BYTES, MAX_PATCH_BYTES, MIB } from "../base/limits.ts";
import { hintReplacer } from "../base/next-step.ts";
import type { Caller } from "../workspaces/context.ts";
import { offers } from "./tool-sets.ts";
import type { Tool, Service } from "./tool.ts";
import { TOOLS } from "./tools.ts";
import { wordingFor } from "./wording.ts";

/** Runs one tool. A refusal is thrown. */
export async function runTool(
  service: Service,
  caller: Caller,
  name: string,
  args: Record<string, unknown>,
): Promise<CallToolResult> {
  const result: WithImages = await findTool(service.tools, name).run(service, caller, args);
  const text = JSON.stringify(result, hintReplacer(wordingFor(service.tools)));
  const images = (result[IMAGES] ?? []).map((image) => ({ type: "image" as const, ...image }));
  const content = [{ type: "text" as const, text }, ...images];
  // Codex gives its model the structured content alone if there is any, which would drop the images.
  if (images.length > 0) return { content };
  return { content, structuredContent: JSON.parse(text) as Record<string, unknown> };
}

export function errorResult(error: unknown, tools: readonly Tool[]): CallToolResult {
  const text = JSON.stringify({ error: toErrorBody(error) }, hintReplacer(wordingFor(tools)));
  return { isError: true, content: [{ type: "text", text }] };
}

export function messageTooLarge(): PatchgateError {
  return new PatchgateError(
    "LIMIT_EXCEEDED",
    `The message is larger than ${MAX_MESSAGE_BYTES / MIB} MiB. A patch may hold ${MAX_PATCH_BYTES / MIB} MiB.`,
    "Split the change into several proposals.",
  );
}

function findTool(tools: readonly Tool[], name: string): Tool {
  const tool = tools.find((candidate) => candidate.name === name);
  if (tool) return tool;
  const message = `This server has no tool ${JSON.stringify(name.slice(0, 100))}.`;
  if (offers(TOOLS, name)) {
    const hint =
      "The owner chose a smaller set, with --tools or when this client signed in. Refresh the tool list.";
    throw new PatchgateError("UNKNOWN_TOOL", message, hint);
  }
  const likely = likelyName(
    name,
    tools.map((candidate) => candidate.name),
  );
  throw new PatchgateError(
    "UNKNOWN_TOOL",
    message,
    `${likely ? `Did you mean ${likely}? ` : ""}Refresh the tool list: the host may hold an old copy.`,
  );
}
