import * as z from "zod";
import { evidenceItemSchema, usageSchema } from "../evidence.ts";
import { agentReportSchema } from "./agent-report.ts";

/** What one run of an agent said and was seen to do. */
export const agentRecordSchema = z.object({
  /** Its last message, without the report. */
  answer: z.string(),
  /** The agent's own id for the conversation, when it gave one. */
  thread_id: z.string().optional(),
  /** False for an agent that streams no events: then an empty `evidence` proves nothing. */
  observed: z.boolean(),
  evidence: z.array(evidenceItemSchema),
  /** How many of the oldest items were dropped to keep `evidence` small. */
  evidence_omitted: z.number(),
  usage: usageSchema,
  /** What the owner should know of how the run was paid for. */
  warning: z.string().optional(),
  /** Absent when the agent gave none, or none that parses. */
  report: agentReportSchema.optional(),
});

export type AgentRecord = z.infer<typeof agentRecordSchema>;
