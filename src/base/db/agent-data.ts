import * as z from "zod";
import { findingSchema } from "../finding.ts";

const roundSchema = z.object({
  /** A verdict, or why the round made no proposal. Absent when the round was cut short. */
  outcome: z.enum(["PASS", "FAIL", "INCOMPLETE", "PATCH_REJECTED", "REPEATED"]).optional(),
  /** The verdict came about by a change to the tests, so it did not end the loop. */
  weakened_tests: z.literal(true).optional(),
  /** The task that holds this round's proposal. */
  task_id: z.string().optional(),
});

/** What is particular to a task that an agent works on. */
export const agentDataSchema = z.object({
  executor: z.string(),
  executor_reason: z.string().optional(),
  model: z.string().optional(),
  reasoning_effort: z.string().optional(),
  /** The user's own conversation, which this task goes on with. */
  adopted_thread: z.string().optional(),
  /** The summary that the supervisor gave with `accept`. */
  summary: z.string().optional(),
  rounds: z.array(roundSchema).optional(),
  stop_reason: z
    .enum(["pass", "incomplete", "round_limit", "budget", "repeated_tree", "no_new_failure", "gave_up"])
    .optional(),
  stop_detail: z.string().optional(),
  /** What the audit holds against the agent's report, whatever the verdict. It is part of the summary. */
  doubted_claims: z.array(findingSchema).optional(),
  /** Steering that came when the agent's work was over. */
  unread_instructions: z.array(z.string()).optional(),
});

export type AgentData = z.infer<typeof agentDataSchema>;
export type Round = z.infer<typeof roundSchema>;
