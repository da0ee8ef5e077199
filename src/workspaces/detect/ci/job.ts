import * as z from "zod";
import type { Tool } from "../machine.ts";

/** One job of a CI, with one choice from its matrix, in terms that no longer depend on the CI's kind. */
export interface Job {
  /** The file and the job's name. */
  from: string;
  steps: JobStep[];
  services: JobService[];
  versions: Partial<Record<Tool, string>>;
  /** Why none of it can be taken. */
  obstacle?: string;
  /** Its steps are written in another repository, so they may be any check. */
  isElsewhere?: boolean;
}

export interface JobStep {
  /** A shell script, or else the name of an action. */
  text: string;
  isAction?: boolean;
  folder: string;
  env: Record<string, string>;
  obstacle?: string;
  /** Later steps work on files that this one brings from elsewhere. */
  bringsFiles?: boolean;
}

export interface JobService {
  /** The name by which a job in a container reaches it. */
  host: string;
  image: string;
  port?: number;
  env: Record<string, string>;
}

export const DEPLOYS = "it deploys or publishes";
export const NEEDS_SECRET = "it needs a secret";
export const MAY_FAIL = "CI lets it fail";

// A CI file is read leniently: a key of an unexpected shape counts as absent.

export const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const optionalText = scalar.optional().catch(undefined);
export const anyRecord = z.record(z.string(), z.unknown()).catch({});
export const textRecord = z.record(z.string(), scalar.catch("")).catch({});

export function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : Array.isArray(value) ? value : [value];
}

export function mapValues(
  record: Record<string, string>,
  change: (value: string) => string,
): Record<string, string> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
