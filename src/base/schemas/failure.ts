import * as z from "zod";

const failureSchema = z.object({
  name: z.string(),
  message: z.string(),
  /** A file of the tree that was run. */
  path: z.string().optional(),
  line: z.number().optional(),
});

/** A failing test or a compiler's error. It explains an exit code, and never decides a verdict. */
export type Failure = z.infer<typeof failureSchema>;

export const failureListSchema = z.object({
  failures: z.array(failureSchema),
  failures_omitted: z.number().optional(),
});

export type FailureList = z.infer<typeof failureListSchema>;

/** The name with its place, and below it the indented message. */
export function describeFailure({ name, message, path, line }: Failure): string {
  const place = [path, line].filter((part) => part !== undefined).join(":");
  const heading = place === "" ? name : `${name} (${place})`;
  return message === "" ? heading : `${heading}\n${message.replace(/^(?=.)/gm, "  ")}`;
}
