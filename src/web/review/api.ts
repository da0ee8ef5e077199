import { logSince } from "../../base/log-position.ts";
import { type OperationInput, type OperationResult, callOperation } from "../../operations/call.ts";
import type { Engine } from "../../operations/engine.ts";
import type { OperationName } from "../../operations/index.ts";
import { toDetail } from "./detail.ts";

/** The operations that a click may call, each by a POST of its arguments to `/api/OPERATION`. */
const PAGE_OPERATIONS = [
  "validate_controlled_patch",
  "rebase_controlled_patch",
  "apply_controlled_patch",
  "commit_controlled_patch",
  "revert_controlled_patch",
  "control_task",
  "keep_part",
  "reject_proposal",
  "approve_request",
  "reject_request",
  "withdraw_approval",
  "add_comment",
  "resolve_comment",
  "delete_comment",
  "address_comments",
  "save_draft",
] as const satisfies OperationName[];

type PageOperation = (typeof PAGE_OPERATIONS)[number];

/** An operation's name, beside its arguments. */
export type PageCommand = {
  [Name in PageOperation]: { operation: Name } & OperationInput<Name>;
}[PageOperation];

/** Calls an operation as the person who has the page open. */
type PageCall = <Name extends OperationName>(
  name: Name,
  args: OperationInput<Name>,
) => Promise<OperationResult<Name>>;

/** What the page can read, each at `/api/NAME?q=ARGUMENT`. The argument is an id, `ID:MORE`, or the inbox's search. */
const READS = {
  inbox: (call, query) => call("read_inbox", { query }),
  task: async (call, task_id) => {
    const task = await call("read_task", { task_id, wait_seconds: 0 });
    const { drafts } = await call("read_drafts", { task_id });
    return toDetail(task, drafts, (await call("list_images", { task_id })).images);
  },
  image: (call, argument) => {
    const [task_id, path = ""] = splitArgument(argument);
    return call("read_image", { task_id, path });
  },
  request: async (call, request_id) => (await call("read_request", { request_id, listed_files: 1 })).request,
  file: (call, argument) => {
    const [task_id, path = ""] = splitArgument(argument);
    return call("read_proposed_file", { task_id, path });
  },
  "deleted-file": (call, argument) => {
    const [task_id, path = ""] = splitArgument(argument);
    return call("read_deleted_file", { task_id, path });
  },
  audit: (call, task_id) => call("read_audit", { task_id }),
  changes: (call, task_id) => call("read_changes", { task_id, since: "base" }),
  "changes-since-parent": (call, task_id) => call("read_changes", { task_id, since: "parent" }),
  "changes-since-applied": (call, task_id) => call("read_changes", { task_id, since: "applied" }),
  // A log keeps growing, so only what follows a position is sent.
  log: async (call, argument) => {
    const [task_id, position] = splitArgument(argument);
    const { output = "" } = await call("task_result", { task_id, view: "log", wait_seconds: 0 });
    return logSince(output, Math.max(Number(position) || 0, 0));
  },
} satisfies Record<string, (call: PageCall, argument: string) => Promise<object>>;

export type Reads = { [Name in keyof typeof READS]: Awaited<ReturnType<(typeof READS)[Name]>> };

/** The answer to a request that `channel` has proven to be a person's, or undefined if there is no such route. */
export async function answerApi(
  engine: Engine,
  channel: string,
  name: string,
  request: { query: string } | { body: unknown },
): Promise<object | undefined> {
  const call: PageCall = (operation, args) =>
    callOperation(engine, { client: channel, person: channel, fillsInForms: true }, operation, args);
  if ("body" in request) {
    const operation = PAGE_OPERATIONS.find((allowed) => allowed === name);
    // The operation checks its own arguments.
    return operation && call(operation, request.body as OperationInput<PageOperation>);
  }
  return Object.hasOwn(READS, name) ? READS[name as keyof Reads](call, request.query) : undefined;
}

function splitArgument(argument: string): [id: string, more?: string] {
  const colon = argument.indexOf(":");
  return colon < 0 ? [argument] : [argument.slice(0, colon), argument.slice(colon + 1)];
}
