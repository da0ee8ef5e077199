import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as z from "zod";
import { messageOf, PatchgateError } from "../../../base/errors.ts";
import { describeIssues, teachingErrors } from "../../../base/issues.ts";
import { badRecord } from "./outcomes.ts";
import type { Sidecar } from "./sidecars.ts";

const root = z.string().refine(isAbsolute, "must be an absolute path");

export const workspaceRecord = z.object({
  id: z.string().min(1).max(128),
  root,
  allow_write: z.boolean().default(false),
});

export const profileRecord = z.looseObject({ workspace_id: z.string() });

export const proposalRecord = z.object({
  // It becomes the name of a ref.
  task_id: z.guid(),
  workspace_root: root,
  base_head: z
    .string()
    .regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "must be a full commit id")
    .nullable(),
  state: z.enum(["proposed", "applying", "applied", "recovery_conflict"]),
  parent_task_id: z.string().optional(),
  source: z.string().optional(),
  executor: z.string().optional(),
  output: z.string(),
});

export type ProposalRecord = z.infer<typeof proposalRecord>;

/** A record as the file has it, which may be anything. */
export interface RawRecord {
  file: string;
  subject: string;
  content: unknown;
}

const NAMING = {
  workspaces: { noun: "managed workspace", key: "id" },
  profiles: { noun: "profile of", key: "workspace_id" },
  proposals: { noun: "proposal", key: "task_id" },
};

/** The text under `key`, in a record that is not checked yet. */
export function fieldOf(content: unknown, key: string): string | undefined {
  return z.object({ [key]: z.string() }).safeParse(content).data?.[key];
}

export function readSidecar({ kind, file }: Sidecar): RawRecord[] {
  const { noun, key } = NAMING[kind];
  const records = readList(file, kind).map((content, index) => {
    const id = fieldOf(content, key)?.slice(0, 128);
    return { file, content, subject: id ? `${noun} ${id}` : `record ${kind}[${index}]` };
  });
  // Engineering Bridge uses the last profile of a workspace, and the first of any other id.
  if (kind === "profiles") return [...new Map(records.map((record) => [record.subject, record])).values()];
  const seen = new Set<string>();
  return records.map((record, index) => {
    if (seen.has(record.subject)) record.subject += ` (again at ${kind}[${index}])`;
    seen.add(record.subject);
    return record;
  });
}

function readList(file: string, key: string): unknown[] {
  try {
    const json: unknown = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)));
    parseRecord(z.object({ version: z.literal(1) }), json);
    return parseRecord(z.object({ [key]: z.array(z.unknown()) }), json)[key] ?? [];
  } catch (error) {
    throw new PatchgateError(
      "WORKSPACE_PRECONDITION_FAILED",
      messageOf(error),
      "Repair it, restore it from a backup, or move it away.",
    );
  }
}

export function parseRecord<Schema extends z.ZodType>(schema: Schema, content: unknown): z.output<Schema> {
  const parsed = schema.safeParse(content, { error: teachingErrors });
  if (parsed.success) return parsed.data;
  throw badRecord(`${describeIssues(parsed.error)}.`);
}
