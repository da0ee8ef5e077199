import * as z from "zod";

export const evidenceItemSchema = z.object({
  id: z.string(),
  /** `toolCall` is any other tool, and is kept only when it was denied or failed. */
  type: z.enum(["commandExecution", "fileChange", "toolCall"]),
  /** `declined` is a denial. `inProgress` in a finished run means that its end was never seen. */
  status: z.enum(["inProgress", "completed", "failed", "declined"]),
  command: z.string().optional(),
  /** Absent when the agent does not report it. `completed` then says only that the command ended. */
  exit_code: z.number().optional(),
  /** Paths inside the worktree are relative to it. */
  changes: z.array(z.object({ path: z.string(), diff: z.string().optional() })).optional(),
  tool: z.string().optional(),
  /** Part of this item was cut to keep it small. */
  truncated: z.literal(true).optional(),
});

export const usageSchema = z.object({
  input_tokens: z.number().optional(),
  output_tokens: z.number().optional(),
  cost_usd: z.number().optional(),
});

export type EvidenceItem = z.infer<typeof evidenceItemSchema>;
export type Usage = z.infer<typeof usageSchema>;

const MAX_CHANGES = 50;
const MAX_PATH_CHARS = 200;

/** Keeps the command, and all diffs together, within `limit` characters each, and marks any cut. */
export function cutItem(item: EvidenceItem, limit: number): EvidenceItem {
  let truncated = (item.changes?.length ?? 0) > MAX_CHANGES;
  const cut = (text: string, room: number): string => {
    if (text.length <= room) return text;
    truncated = true;
    return `${text.slice(0, room)}[cut]`;
  };
  const kept = item.changes?.slice(0, MAX_CHANGES);
  const command = item.command === undefined ? {} : { command: cut(item.command, limit) };
  const tool = item.tool === undefined ? {} : { tool: cut(item.tool, limit) };
  const changes = kept?.map(({ path, diff }) => ({
    path: cut(path, MAX_PATH_CHARS),
    ...(diff === undefined ? {} : { diff: cut(diff, Math.floor(limit / kept.length)) }),
  }));
  return { ...item, ...command, ...tool, ...(changes && { changes }), ...(truncated && { truncated }) };
}
