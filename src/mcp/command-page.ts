import { indexOfPosition, positionOfIndex } from "../base/log-position.ts";
import { operationStep } from "../base/next-step.ts";
import { bounded } from "../base/page.ts";
import { type CommandFacts, type CommandResult, excerptOutput } from "../operations/view/command.ts";
import { boundedSummary } from "./budget.ts";
import { cursorOf } from "./cursors.ts";

const SUMMARY_CHARS = 4000;
const LEFT_OUT_CHARS = 2000;

/**
 * A command's output is given as an excerpt. While it runs, each answer holds only the output since the previous one.
 */
export function fitCommandResult(
  { output, output_from = 0, ...result }: CommandResult,
  request: { client: string },
): object {
  const { task_id, ready, proposal } = result;
  const cursor = cursorOf(request, task_id);
  const end = output_from + positionOfIndex(output, output.length);
  const unread = output.slice(indexOfPosition(output, Math.max(0, cursor.get() - output_from)));
  // Asking again after the end gives the whole excerpt.
  cursor.set(ready ? 0 : end);
  const excerpt = excerptOutput(unread);
  const next = [
    ...(ready ? [] : [operationStep("task_result", { task_id }, "wait for more of its output")]),
    ...(excerpt === unread
      ? []
      : [
          operationStep(
            "task_result",
            { task_id, view: "log" },
            "read what was cut, or search it with query",
          ),
        ]),
  ];
  return {
    ...result,
    ...briefCommand(result),
    proposal: proposal && { ...proposal, ...boundedSummary(proposal, SUMMARY_CHARS) },
    output: excerpt,
    ...(next.length > 0 && { hint: "", next }),
  };
}

/** What a job's result tells of its command, beside the job's own status. */
export function briefCommand({ failures, failures_omitted, left_out, notes }: CommandFacts): object {
  return {
    failures,
    failures_omitted,
    notes,
    ...(left_out && bounded("left_out", left_out, LEFT_OUT_CHARS)),
  };
}
