import * as z from "zod";
import { profileSchema } from "./profile.ts";

/** What stands beside a verdict whose steps the owner did not write. */
export const profileAccountSchema = z.object({
  source: z.enum(["detected", "chat"]),
  /** For each step by its name, the file that it was read from. */
  steps_from: z.record(z.string(), z.string()),
  /** What the project's CI runs and the profile does not. */
  left_out: z.array(z.string()).optional(),
  left_out_omitted: z.number().optional(),
  notes: z.array(z.string()).optional(),
  /** The profile, for a caller who is to repair it. */
  to_repair: profileSchema.optional(),
});

/** Why a profile does not pass on code that no proposal has touched. */
export const diagnosisSchema = z.object({
  cause: z.enum(["wrong_profile", "red_base", "unknown"]),
  message: z.string(),
});
