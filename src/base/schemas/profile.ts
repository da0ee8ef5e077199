import { hash } from "node:crypto";
import * as z from "zod";
import { innerPathSchema } from "./inner-path.ts";

const MAX_STEPS = 25;
const WEEK_SECONDS = 7 * 24 * 60 * 60;

const seconds = z.int().min(1).max(WEEK_SECONDS);

const stepSchema = z.strictObject({
  name: z.string().min(1).max(100),
  argv: z
    .array(z.string().refine((word) => !word.includes("\0"), "An argument cannot hold a NUL character"))
    .min(1)
    .refine(([program]) => program !== "", "The program's name is empty")
    .describe("Run without a shell"),
  timeout_seconds: seconds.optional(),
});

const paths = z.array(innerPathSchema).default([]);

export const profileSchema = z.strictObject({
  preparation: z
    .array(stepSchema)
    .max(MAX_STEPS)
    .default([])
    .describe("Installs dependencies; reaches the package registries"),
  validation: z
    .array(stepSchema)
    .min(1, "A profile needs at least one validation step, or its PASS would mean nothing")
    .max(MAX_STEPS)
    .describe("The checks; no network"),
  default_step_timeout_seconds: seconds.default(600),
  total_timeout_seconds: seconds.default(1200),
  reports: z
    .array(innerPathSchema)
    .optional()
    .describe("Globs of JUnit, lcov or Cobertura files that the steps write"),
  evidence_seconds: z
    .int()
    .min(0)
    .max(WEEK_SECONDS)
    .optional()
    .describe("Time for findings; 0 turns the further runs off"),
  cache: z
    .strictObject({ outputs: paths, key_files: paths })
    .optional()
    .describe("Reuse preparation's outputs (node_modules) while key_files and what it reads are unchanged"),
});

export type Profile = z.output<typeof profileSchema>;
export type Step = z.output<typeof stepSchema>;

/** Equal for profiles that do the same, whatever the order of their keys and whether defaults are spelt out. */
export function profileDigest(profile: Profile): string {
  const canonical = JSON.stringify(profileSchema.parse(profile));
  return hash("sha256", canonical);
}
