import type { Command } from "commander";
import { PatchgateError } from "../../base/errors.ts";
import { shortId } from "../../base/text.ts";
import type { OperationResult } from "../../operations/call.ts";
import type { RequestView } from "../../operations/view/requests.ts";
import { addCommand } from "../command.ts";
import { type CommonOptions, Terminal } from "../context.ts";
import { localTime, printDiff } from "../present.ts";
import { ask, isInteractive, note, print } from "../terminal.ts";

interface ApproveOptions extends CommonOptions {
  show?: boolean;
  reject?: string | true;
}

export function addApprove(program: Command): void {
  addCommand(program, "approve [id]", "list or answer the requests that wait for you")
    .option("--show", "only show the request")
    .option("--reject [comment]", "reject it, or withdraw its approval; the model reads the comment")
    .action(async (prefix: string | undefined, options: ApproveOptions, command: Command) => {
      if (options.show && options.reject !== undefined)
        command.error("error: give --show or --reject, not both");
      if (prefix === undefined && options.reject !== undefined)
        command.error("error: give the id before --reject");
      const terminal = new Terminal(options);
      if (prefix === undefined) return terminal.show(await terminal.call("list_requests", {}), printRequests);

      const read = await terminal.call("read_request", { request_id: prefix });
      if (options.show) return terminal.show(read.request, () => printRequest(read));
      await terminal.show(await answer(terminal, read, options), ({ status, action, awaited }) => {
        const verb =
          status === "approved" ? (["green", "Approved"] as const) : (["red", "Rejected"] as const);
        print(
          verb,
          ` ${action}. ${awaited ? "The model was waiting, and has your answer." : "Now ask the model to repeat its call."}`,
        );
      });
    });
}

function printRequests({ requests, approved }: OperationResult<"list_requests">): void {
  printRows(requests);
  note([
    "dim",
    requests.length > 0 ? "Read and answer one with: patchgate approve ID" : "Nothing waits for you.",
  ]);
  if (approved.length === 0) return;
  print("Approved, and not yet carried out:");
  printRows(approved);
  note(["dim", "Withdraw one with: patchgate approve ID --reject"]);
}

function printRows(requests: readonly RequestView[]): void {
  for (const { request_id, action, root, task_id, client, created_at, failed_attempt } of requests) {
    const subject = `${root}${task_id ? `, proposal ${shortId(task_id)}` : ""}`.replace(/\s/g, " ");
    const asker = `  from ${client.replace(/\s/g, " ")}`;
    print(
      ["bold", shortId(request_id)],
      "  ",
      ["dim", localTime(created_at)],
      "  ",
      action.padEnd(11),
      subject,
      ["dim", asker],
    );
    if (failed_attempt) print(["yellow", `  The last attempt failed. ${failed_attempt.error.message}`]);
  }
}

/** The diff comes first, so that the facts are on the screen beside the prompt. */
function printRequest({ request, summary, diff }: OperationResult<"read_request">): void {
  if (diff !== undefined) {
    printDiff(diff);
    print();
  }
  const [headline = "", ...facts] = summary;
  print(["bold", headline]);
  for (const line of facts) print(line);
  print(["dim", `Request ${request.request_id} is ${request.status}.`]);
  if (request.failed_attempt)
    print(["yellow", `The last attempt failed. ${request.failed_attempt.error.message}`]);
  if (request.obstacle) print(["yellow", `It cannot be carried out now. ${request.obstacle.message}`]);
}

async function answer(
  terminal: Terminal,
  read: OperationResult<"read_request">,
  { reject, json }: ApproveOptions,
): Promise<RequestView> {
  const { request_id, action, status, obstacle } = read.request;
  // A model that has a shell reads the hint to run this command, so no flag or pipe can stand in for a person.
  if (isInteractive()) terminal.caller.person = "terminal";
  const approve = (): Promise<RequestView> => terminal.call("approve_request", { request_id });
  if (reject !== undefined)
    return terminal.call("reject_request", { request_id, comment: reject === true ? "" : reject });
  // These are refused, and recorded, without a pointless prompt.
  if (!isInteractive() || status !== "pending" || obstacle) return approve();
  if (json) {
    const hint = "Leave out --json, or add --show or --reject.";
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      "A request is read on the screen before it is approved.",
      hint,
    );
  }

  printRequest(read);
  const word = await ask(`Type ${action} to approve, or REJECT: `);
  if (word === action) return approve();
  if (word === "REJECT")
    return terminal.call("reject_request", { request_id, comment: await ask("Comment for the model: ") });
  throw new PatchgateError(
    "CONFIRMATION_REQUIRED",
    `The answer must be exactly ${action} or REJECT.`,
    "The request still waits.",
  );
}
