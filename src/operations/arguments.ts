import * as z from "zod";
import { MAX_WAIT_SECONDS } from "../base/limits.ts";
import { atSchema } from "../changes/proposals/starting-point.ts";

export const id = z.string().min(1);
export const waitSeconds = z.number().min(0).max(MAX_WAIT_SECONDS).optional().describe("Default 20.");
export const offset = z.int().min(0).optional().describe("A result's next_offset.");
export const allowedPaths = z
  .array(z.string().min(1))
  .min(1)
  .optional()
  .describe("Only these paths may change (gitignore syntax).");

export const at = atSchema.optional().describe("work_tree: build on the user's uncommitted changes.");

export const uncommittedPaths = z
  .array(z.string().min(1))
  .max(1000)
  .optional()
  .describe("With work_tree: only these files of the user's, untracked too.");

export function confirmation(word: string): z.ZodString {
  return z.string().describe(`Exactly ${word}, once the user has said so.`);
}
