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
  const { task_id, ready, proposal, can_propose, images } = result;
  const cursor = cursorOf(request, task_id);
  const end = output_from + positionOfIndex(output, output.length);
  const unread = output.slice(indexOfPosition(output, Math.max(0, cursor.get() - output_from)));
  // Asking again after the end gives the whole excerpt.
  if (ready) cursor.close();
  else cursor.set(end);
  const excerpt = excerptOutput(unread);
  const next = [
    ...(ready ? [] : [operationStep("task_result", { task_id }, "wait for more of its output")]),
    ...(can_propose
      ? [
          operationStep(
            "control_task",
            { task_id, action: "propose" },
            "keep the changed files, which are otherwise dropped",
          ),
        ]
      : []),
    ...(images
      ? [operationStep("read_files", { at: task_id, paths: images.slice(0, 3) }, "see the images")]
      : []),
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
    ...briefCommand(result),
    proposal: proposal && { ...proposal, ...boundedSummary(proposal, SUMMARY_CHARS) },
    output: excerpt,
    ...(next.length > 0 && { hint: "", next }),
  };
}

/** The program's exit code, or why it has none. */
export function endOfCommand({ exit_code, failed_preparation, reason }: CommandFacts): object {
  return { exit_code, failed_preparation, reason };
}

/** A command's facts, with its lists cut to fit. */
export function briefCommand({ left_out, changed, ...facts }: CommandFacts): object {
  return {
    ...facts,
    output_from: undefined,
    can_propose: undefined,
    ...(changed && bounded("changed", changed, LEFT_OUT_CHARS)),
    ...(left_out && bounded("left_out", left_out, LEFT_OUT_CHARS)),
  };
}
