import * as z from "zod";
import { historyOf } from "../failure-history.ts";

const failureSchema = z.object({
  name: z.string(),
  message: z.string(),
  /** A file of the tree that was run. */
  path: z.string().optional(),
  line: z.number().optional(),
  /** What it does without the proposal. Left out while that is not known. */
  on_base: z.enum(["passes", "fails", "absent"]).optional(),
  /** It did not fail in a second run of the same tree. */
  flaky: z.boolean().optional(),
});

/** A failing test or a compiler's error. It explains an exit code, and never decides a verdict. */
export type Failure = z.infer<typeof failureSchema>;

export const failureListSchema = z.object({
  failures: z.array(failureSchema),
  failures_omitted: z.number().optional(),
});

export type FailureList = z.infer<typeof failureListSchema>;

/** The name with its place, and below it the indented message. */
export function describeFailure(failure: Failure): string {
  const { name, message, path, line } = failure;
  const place = [path, line].filter((part) => part !== undefined).join(":");
  const history = historyOf(failure);
  const heading = [name, place && `(${place})`, history && `[${history}]`].filter(Boolean).join(" ");
  return message === "" ? heading : `${heading}\n${message.replace(/^(?=.)/gm, "  ")}`;
}
