import { indexOfPosition, logSince, positionOfIndex } from "../base/log-position.ts";
import { pageOf, jsonLength } from "../base/page.ts";
import type { OperationResult } from "../operations/call.ts";
import { commandResultSchema } from "../operations/view/command.ts";
import type { TaskResult } from "../operations/view/result.ts";
import { roomBeside, withListPage } from "./budget.ts";
import { briefCommand, endOfCommand, fitCommandResult } from "./command-page.ts";
import { cursorOf } from "./cursors.ts";
import { briefFacts, lastOf } from "./task-facts.ts";
import type { FitRequest } from "./tool.ts";

const LOG_END_CHARS = 4000;

/** One page of a task's result. A page after the first has only the heading and the text that is paged. */
export function fitTaskResult(
  result: OperationResult<"task_result">,
  request: FitRequest<"task_result">,
): object {
  const { task_id, state, ready, progress, proposal_state, error, recovered, config_problem } = result;
  const { log, output, review_output, partial_output, command, ...rest } = result;
  const { args, offset = 0 } = request;
  const notices = { recovered, config_problem, redacted: result.redacted };
  const heading = { task_id, state, ready, progress, proposal_state, ...notices };

  if (args.query !== undefined)
    return withTextPage({ ...heading, matches: result.matches }, "output", output ?? "", offset);
  if (args.view === "files") return withListPage(heading, "files", result.files ?? [], offset);
  if (args.view === "evidence") return withListPage(heading, "evidence", result.evidence ?? [], offset);
  if (args.view === "comments") return withListPage(heading, "comments", result.comments ?? [], offset);
  if (args.view === "answer") return withTextPage(heading, "output", output ?? "", offset);
  if (args.view === "log")
    return withLogPage({ ...heading, ...(command && endOfCommand(command)) }, output ?? "", request);

  // A client that has waited for a command gets the answer that the command's own call would have given.
  const hasWaited = cursorOf(request, task_id).isOpen() && offset === 0;
  if (command && (log === undefined || hasWaited)) {
    const own = logSince(log ?? output ?? "", command.output_from ?? 0).text;
    const proposal = log === undefined ? undefined : commandResultSchema.shape.proposal.parse(result);
    return fitCommandResult(
      { task_id, ready, error, ...notices, ...command, proposal, output: own },
      request,
    );
  }
  // After that, a command that made a proposal is shown as that proposal, with the end of its log.
  const facts = {
    ...rest,
    ...(command && briefCommand(command)),
    log: log ? lastOf(log, LOG_END_CHARS) : undefined,
  };
  const fields = offset > 0 ? heading : briefFacts(facts);
  const [name, text] =
    Object.entries({ output, review_output, partial_output }).find(([, one]) => one !== undefined) ?? [];
  return name && text !== undefined ? withTextPage(fields, name, text, offset) : fields;
}

function withTextPage(fields: object, name: string, text: string, offset: number): object {
  const { text: page, next_offset } = pageOf(text, offset, roomBeside(fields));
  return { ...fields, next_offset, [name]: page };
}

/**
 * While the task runs, `next_offset` is where its log will continue. Once the log is longer than a page, a poll without
 * an offset continues where the client's last poll ended.
 */
function withLogPage(
  fields: Pick<TaskResult, "task_id" | "ready" | "error">,
  log: string,
  request: FitRequest<"task_result">,
): object {
  const { task_id, ready } = fields;
  const cursor = cursorOf(request, task_id);
  const isFollowed = !ready && jsonLength(log) > roomBeside(fields);
  const start = indexOfPosition(log, request.offset ?? (isFollowed ? cursor.get() : 0));
  const page = pageOf(log, start, roomBeside(fields));
  const end = positionOfIndex(log, start + page.text.length);
  if (!ready) cursor.set(end);
  return {
    ...fields,
    next_offset: ready && page.next_offset === undefined ? undefined : end,
    output: page.text,
  };
}
