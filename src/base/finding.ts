import * as z from "zod";

/** `failure` is confirmed. `check` is for a person to look at. `note` was verified, or is neutral. */
export const SEVERITIES = ["failure", "check", "note"] as const;

export const findingSchema = z.object({
  severity: z.enum(SEVERITIES),
  rule: z.string(),
  /** Patchgate's own sentence. It may end in one redacted quotation of someone else's text, in “ and ”. */
  message: z.string(),
  path: z.string().optional(),
  /** In the proposal's version of the file. */
  line: z.number().optional(),
});

export const auditSchema = z.object({
  task_id: z.string(),
  verdict: z.enum(["pass", "warn", "fail"]),
  /** Failures first, notes last. */
  findings: z.array(findingSchema),
});

type Severity = (typeof SEVERITIES)[number];
export type Finding = z.infer<typeof findingSchema>;
export type Audit = z.infer<typeof auditSchema>;

/** A finding before its quotation has been redacted, shortened and added to the message. */
export interface RawFinding extends Finding {
  quote?: string;
}

export const HEADINGS: Record<Severity, string> = {
  failure: "Confirmed failures",
  check: "For a person to check",
  note: "Verified, or for information",
};
