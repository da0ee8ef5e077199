import { hash, randomUUID } from "node:crypto";
import {
  inputRequired,
  type CallToolRequestParams,
  type CallToolResult,
  type InputRequiredResult,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { ANSWER_WAIT_MS } from "../base/limits.ts";
import { pendingRequestOf } from "../base/pending-request.ts";
import { pollUntil } from "../base/poll.ts";
import { callOperation } from "../operations/call.ts";
import type { RequestView } from "../operations/view/requests.ts";
import type { Caller } from "../workspaces/context.ts";
import { takeReply, type ApprovalDialog, dialogFor } from "./approval-form.ts";
import { runTool } from "./call.ts";
import type { Peer } from "./peer.ts";
import type { Service } from "./tool.ts";

/**
 * The dialogs that are out with stateless clients, by their `requestState`. A signed state could be sent again
 * and again. A random one that is remembered here works once, and for the call that it was made for.
 */
const tickets = new LRUCache<string, { request: RequestView; call: string }>({ max: 100 });

/**
 * Runs a tool. If it needs a person and the client can show a form, it asks them and runs the tool again.
 * The dialog comes at once, and `wait_seconds` covers what is left of the time once it has brought no answer.
 */
export async function runWithApproval(
  service: Service,
  caller: Caller,
  params: CallToolRequestParams,
  peer: Peer,
  { mcpReq }: ServerContext,
): Promise<CallToolResult | InputRequiredResult> {
  const deadline = performance.now() + ANSWER_WAIT_MS;
  const args = params.arguments ?? {};
  const run = (answerBy = deadline): Promise<CallToolResult> =>
    runTool(service, { ...caller, answerBy }, params.name, args);
  /** A write that was asked to wait goes on waiting for an answer in another interface. */
  const unanswered = async (refusal: unknown): Promise<CallToolResult> => {
    if (!(Number(args["wait_seconds"]) > 0) || mcpReq.signal.aborted) throw refusal;
    return run().catch((error: unknown) => {
      throw pendingRequestOf(error) && !pendingRequestOf(refusal) ? refusal : error;
    });
  };

  if (peer.stateless && (mcpReq.requestState() !== undefined || mcpReq.inputResponses !== undefined)) {
    const request = await redeemTicket(service, caller, params, mcpReq);
    const declined = request && (await takeReply(service, request, mcpReq.inputResponses?.["approval"]));
    return declined ? unanswered(declined) : run();
  }
  // At a public address, a dialog's answer would come with the model's own token.
  if (!peer.showsForms || service.config().config.publicOrigin !== undefined) return run();
  try {
    return await run(0);
  } catch (error) {
    const requestId = pendingRequestOf(error);
    if (requestId === undefined) throw error;
    const dialog = await dialogFor(service, requestId);
    if (!dialog) return unanswered(error);
    if (peer.stateless) {
      // A client that never came back from this request's dialog is told of the queue instead.
      if ([...tickets.values()].some(({ request }) => request.request_id === requestId))
        return unanswered(error);
      const inputRequests = { approval: inputRequired.elicit(dialog.form) };
      return inputRequired({ inputRequests, requestState: issueTicket(dialog.request, params) });
    }
    const reply = await showDialog(service, caller, dialog, mcpReq, deadline - performance.now());
    const declined = await takeReply(service, dialog.request, reply);
    if (mcpReq.signal.aborted) throw error;
    return (await isUnanswered(service, caller, dialog)) ? unanswered(declined ?? error) : run();
  }
}

async function isUnanswered(service: Service, caller: Caller, { request }: ApprovalDialog): Promise<boolean> {
  const { requests } = await callOperation(service, caller, "list_requests", {});
  return requests.some(({ request_id }) => request_id === request.request_id);
}

/** The reply, or undefined if the client fails, the time runs out, or the person answers in another interface. */
async function showDialog(
  service: Service,
  caller: Caller,
  dialog: ApprovalDialog,
  mcpReq: ServerContext["mcpReq"],
  timeoutMs: number,
): Promise<unknown> {
  const withdrawal = new AbortController();
  const signal = AbortSignal.any([withdrawal.signal, mcpReq.signal]);
  let closed = false;
  const reply = mcpReq
    .send({ method: "elicitation/create", params: dialog.form }, { signal })
    .catch(() => undefined)
    .finally(() => (closed = true));
  const over = async (): Promise<boolean> => {
    caller.onProgress?.("waiting for a person's approval");
    return closed || !(await isUnanswered(service, caller, dialog));
  };
  try {
    await pollUntil(over, timeoutMs);
  } finally {
    if (!closed) withdrawal.abort("Patchgate no longer waits for this answer.");
  }
  return reply;
}

function issueTicket(request: RequestView, params: CallToolRequestParams): string {
  const state = randomUUID();
  tickets.set(state, { request, call: digestOf(params) });
  return state;
}

/** The request that the answer in this call belongs to, if it was asked for. */
async function redeemTicket(
  service: Service,
  caller: Caller,
  params: CallToolRequestParams,
  mcpReq: ServerContext["mcpReq"],
): Promise<RequestView | undefined> {
  const state = mcpReq.requestState<string>() ?? "";
  const ticket = tickets.get(state);
  tickets.delete(state);
  if (ticket?.call === digestOf(params)) return ticket.request;
  const flaw = ticket ? "was asked for another call" : "was never asked for, or was given before";
  const ignored = `An answer that came with ${params.name.slice(0, 100)} ${flaw}, so it was ignored.`;
  await callOperation(service, caller, "record_non_answer", {
    request_id: ticket?.request.request_id,
    ignored,
  });
  return undefined;
}

/** A client may send the arguments back in another order. */
function digestOf({ name, arguments: args }: CallToolRequestParams): string {
  const text = JSON.stringify([name, args], (_key, value: unknown) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  return hash("sha256", text);
}
