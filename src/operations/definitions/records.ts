import * as z from "zod";
import { auditTask } from "../audit/audit.ts";
import { auditSchema } from "../../base/finding.ts";
import { exportAudit } from "../audit/pack.ts";
import { ledgerEntrySchema, readLedger } from "../../base/db/ledger.ts";
import { collectGarbage, collectedSchema } from "../maintenance/gc.ts";
import { id, offset } from "../arguments.ts";
import { defineOperation } from "../definition.ts";

export const recordOperations = {
  audit_task: defineOperation({
    description:
      "Check an ended task: the agent's claims, the PASS, changes that could fake one, secrets. Severity failure is confirmed; check is for the user.",
    effect: "adds",
    principal: "model",
    input: { task_id: id, export: z.boolean().optional().describe("Also write an evidence pack.") },
    output: auditSchema.extend({
      evidence_pack: z.object({ json: z.string(), markdown: z.string() }).optional(),
    }),
    run: (context, input) => (input.export ? exportAudit : auditTask)(context, input.task_id),
  }),
  read_audit: defineOperation({
    description: "A task's audit, with no entry in the ledger.",
    effect: "reads",
    principal: "model",
    input: { task_id: id },
    output: auditSchema,
    run: (context, { task_id }) => auditTask(context, task_id),
  }),
  read_ledger: defineOperation({
    description: "The ledger of changes and refusals, newest first.",
    effect: "reads",
    principal: "model",
    input: {
      root: z.string().optional().describe("Only this repository's entries, and those that belong to none."),
      task: z.string().optional().describe("The start of a task's id."),
      refused: z.boolean().optional(),
      limit: z.int().min(1).default(50),
      offset,
    },
    output: z.object({
      entries: z.array(ledgerEntrySchema.extend({ at: z.string() })),
      next_offset: z.number().optional(),
    }),
    async run({ db }, { root, task, refused, limit, offset: start = 0 }) {
      const filter = {
        root,
        task: task?.toLowerCase(),
        refusedOnly: refused,
        limit: limit + 1,
        offset: start,
      };
      const found = readLedger(db, filter);
      return {
        entries: found.slice(0, limit).map((entry) => ({ ...entry, at: new Date(entry.at).toISOString() })),
        next_offset: found.length > limit ? start + limit : undefined,
      };
    },
  }),
  gc: defineOperation({
    description: "Free idle caches and expired tasks.",
    effect: "controls",
    principal: "model",
    input: { dry_run: z.boolean().default(false) },
    output: collectedSchema,
    ledgerName: ({ dry_run }) => (dry_run ? undefined : "gc"),
    run: (context, { dry_run }) => collectGarbage(context, dry_run),
  }),
};
