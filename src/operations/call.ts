import { appendFileSync, closeSync } from "node:fs";
import type * as z from "zod";
import { findApproval, keepFailedAttempt } from "../changes/approvals/requests.ts";
import { debug, debugEntry, openErrorLog } from "../base/debug.ts";
import { PatchgateError, toPatchgateError } from "../base/errors.ts";
import { describeForPerson, describeIssues, teachingErrors } from "../base/issues.ts";
import { ownerStep } from "../base/next-step.ts";
import { record } from "../base/db/ledger.ts";
import { pruneIfDue } from "./maintenance/retention.ts";
import { expandTaskId } from "../changes/proposals/enter.ts";
import { reapRuns } from "../runs/reap.ts";
import type { Call, Caller, Context } from "../workspaces/context.ts";
import type { Operation } from "./definition.ts";
import type { Engine } from "./engine.ts";
import { OPERATIONS, type OperationName } from "./index.ts";

/** What any result or refusal may carry besides. */
interface Notices {
  /** What was done about an interrupted write. */
  recovered?: string[];
  config_problem?: string;
}

export type OperationInput<Name extends OperationName> = z.input<(typeof OPERATIONS)[Name]["input"]>;
export type OperationResult<Name extends OperationName> = z.output<(typeof OPERATIONS)[Name]["output"]> &
  Notices;

/**
 * The only entry to the engine. It checks the arguments and the principal, collects dead runs, runs the operation, and
 * writes the ledger. Whatever fails is thrown as a `PatchgateError`.
 */
export async function callOperation<Name extends OperationName>(
  engine: Engine,
  caller: Caller,
  name: Name,
  args: OperationInput<Name>,
): Promise<OperationResult<Name>> {
  const operation: Operation = OPERATIONS[name];
  await engine.importing;
  const { db, stateDir, runnerPath } = engine;
  const { config, problem } = engine.config();
  const call: Call = { ...caller, recovered: [] };
  const context: Context = { config, db, stateDir, runnerPath, call };
  const notices = (): Notices => ({
    ...(call.recovered.length > 0 && { recovered: call.recovered }),
    ...(problem !== undefined && { config_problem: problem }),
  });
  let input: Record<string, unknown> = {};
  const ledgerName = (isRefused: boolean): string | undefined =>
    operation.ledgerName
      ? operation.ledgerName(input, isRefused)
      : operation.effect === "reads"
        ? undefined
        : name;

  debug(`${caller.client} calls ${name}`);
  try {
    await db.whenFree(operation.effect === "reads" ? "read" : "write");
    input = parseInput(name, operation, args, caller);
    requirePrincipal(context, name, operation, input);
    await reapRuns(context);
    const result = await operation.run(context, withWholeIds(context, input));
    const entered = ledgerName(false);
    if (entered) enter(context, entered, outcomeOf(result));
    // Housekeeping that fails is `patchgate gc`'s to report. It must not hide a call's success.
    if (entered && call.root)
      await pruneIfDue(context, call.root).catch((error: unknown) => debug("Pruning failed", error));
    return { ...result, ...notices() } as OperationResult<Name>;
  } catch (error) {
    const refusal = toPatchgateError(error);
    debug(`${name} was refused`, refusal);
    if (refusal.code === "INTERNAL_ERROR") keepTrace(stateDir, name, refusal);
    const entered = ledgerName(true);
    if (entered) enter(context, entered, refusal.code, refusal.message);
    if (entered && "confirmation" in input) noteFailure(context, input["confirmation"], refusal);
    Object.assign(refusal.details, notices());
    throw refusal;
  }
}

function parseInput(
  name: string,
  { input }: Operation,
  args: object,
  caller: Caller,
): Record<string, unknown> {
  // A missing word is the confirmation gate's to refuse.
  const lacksWord =
    "confirmation" in input.shape && !("confirmation" in args && typeof args.confirmation === "string");
  const parsed = input.safeParse(lacksWord ? { ...args, confirmation: "" } : args, { error: teachingErrors });
  if (parsed.success) return parsed.data;
  if (caller.fillsInForms) throw new PatchgateError("INVALID_ARGUMENT", describeForPerson(parsed.error), "");
  const message = `${name}: ${describeIssues(parsed.error)}.`;
  throw new PatchgateError("INVALID_ARGUMENT", message, "Correct the arguments and try again.");
}

function requirePrincipal(
  context: Context,
  name: string,
  { principal }: Operation,
  input: Record<string, unknown>,
): void {
  if (principal === "model" || context.call.person !== undefined) return;
  const refusal = new PatchgateError(
    "APPROVAL_REQUIRED",
    "Only a person at a terminal or on the review page can do this.",
    ["A pipe or a flag cannot stand in for them.", ownerStep("patchgate review", "decide on the page")],
  );
  const request = typeof input["request_id"] === "string" && findApproval(context.db, input["request_id"]);
  if (request) Object.assign(context.call, { root: request.root, taskId: request.task_id ?? undefined });
  // The attempt is entered even for an operation that otherwise writes its own entry.
  enter(context, name.replace(/_request$/, ""), refusal.code, refusal.message);
  throw refusal;
}

const TASK_ARGUMENTS = ["task_id", "patch_task_id", "parent_task_id"];

/** Any unique start of a task's id stands for it. */
function withWholeIds(context: Context, input: Record<string, unknown>): Record<string, unknown> {
  const isWrite = "confirmation" in input || "write" in input;
  const ids = TASK_ARGUMENTS.flatMap((key) => {
    const start = input[key];
    return typeof start === "string" ? [[key, expandTaskId(context, start, isWrite)] as const] : [];
  });
  return { ...input, ...Object.fromEntries(ids) };
}

function outcomeOf(result: object): string {
  if ("status" in result && typeof result.status === "string") return result.status;
  return "ready" in result && result.ready === false ? "running" : "ok";
}

function enter({ db, call }: Context, action: string, outcome: string, message?: string): void {
  try {
    const { client, root, taskId, approvedBy } = call;
    record(db, { client, action, root, task_id: taskId, outcome, message, approval: approvedBy });
  } catch (error) {
    // The caller must learn what became of their repository, even when the ledger cannot be written.
    debug("The ledger was not written", error);
  }
}

function noteFailure(context: Context, action: unknown, refusal: PatchgateError): void {
  try {
    keepFailedAttempt(context, action, refusal);
  } catch (error) {
    debug("The failed attempt was not kept", error);
  }
}

function keepTrace(stateDir: string, name: string, failure: PatchgateError): void {
  try {
    const log = openErrorLog(stateDir);
    appendFileSync(log, debugEntry(`${name} failed`, failure));
    closeSync(log);
  } catch (error) {
    debug("The error log was not written", error);
  }
}
