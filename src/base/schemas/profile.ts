import { hash } from "node:crypto";
import * as z from "zod";
import { innerPathSchema } from "./inner-path.ts";

export const MAX_STEPS = 25;
export const MAX_SERVICES = 10;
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

const serviceSchema = z.strictObject({
  name: stepSchema.shape.name,
  argv: stepSchema.shape.argv,
  port: z.int().min(1024).max(65_535),
});

const paths = z.array(innerPathSchema).default([]);

export const profileSchema = z.strictObject({
  preparation: z
    .array(stepSchema)
    .max(MAX_STEPS)
    .default([])
    .describe("Installs dependencies; reaches the package registries"),
  services: z
    .array(serviceSchema)
    .max(MAX_SERVICES)
    .refine((all) => new Set(all.map(({ port }) => port)).size === all.length, "Two services have one port")
    .optional()
    .describe("Databases for the checks, awaited on their port"),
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
    .describe("Reuse outputs (node_modules). A cached step sees only key_files and manifests"),
});

export type Profile = z.output<typeof profileSchema>;
export type Service = z.output<typeof serviceSchema>;
export type Step = z.output<typeof stepSchema>;

/** Equal for profiles that do the same, whatever the order of their keys and whether defaults are spelt out. */
export function profileDigest(profile: Profile): string {
  const canonical = JSON.stringify(profileSchema.parse(profile));
  return hash("sha256", canonical);
}
