import { relative, resolve, sep } from "node:path";
import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { EvidenceItem } from "../../../base/evidence.ts";
import type { Session } from "../session.ts";

// The protocol leaves the shape of a tool's raw input and output to the agent.
const commandSchema = z.object({ command: z.string() });
const exitSchema = z.object({ metadata: z.object({ exit: z.number() }) });

/** OpenCode denies by its own rules without asking, and reports that as a failure in these words. */
const DENIED_BY_RULE = /specified a rule which prevents/;

type Call = ToolCallUpdate & { declined?: true };

/** Follows an agent's tool calls, which arrive as partial updates, and answers its requests for permission. */
export class AcpToolCalls {
  readonly #open = new Map<string, Call>();
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  update(update: Call): Call {
    const known = this.#open.get(update.toolCallId);
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call: Call = { ...known, ...Object.fromEntries(given), toolCallId: update.toolCallId };
    const item = itemOf(call);
    if (item.status === "completed" || item.status === "failed") this.#open.delete(call.toolCallId);
    else this.#open.set(call.toolCallId, call);
    if (item.type !== "toolCall" || item.status === "failed" || item.status === "declined") {
      this.#session.transcript.observe(item);
    }
    return call;
  }

  decide({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const allowed = this.#allows(this.update(toolCall));
    // An "always" answer would be saved in the user's configuration.
    const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
    if (!allowed || !option) this.update({ toolCallId: toolCall.toolCallId, declined: true });
    return {
      outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
    };
  }

  #allows(call: Call): boolean {
    const { executor, assignment } = this.#session;
    const paths = pathsOf(call);
    const inside = paths.every((path) => {
      const local = relative(assignment.worktree, resolve(assignment.worktree, path));
      const top = local.split(sep)[0]?.toLowerCase();
      return top !== ".." && top !== ".git" && resolve(local) !== local;
    });
    if (call.kind === "execute") return executor.allow_shell;
    if (changesFiles(call)) return assignment.access === "write" && paths.length > 0 && inside;
    return inside && (call.kind === "read" || call.kind === "search" || call.kind === "think");
  }
}

function changesFiles({ kind }: Call): boolean {
  return kind === "edit" || kind === "delete" || kind === "move";
}

function pathsOf({ locations, content }: Call): string[] {
  const diffs = content?.filter((part) => part.type === "diff") ?? [];
  return [...new Set([...(locations ?? []), ...diffs].map(({ path }) => path))];
}

function itemOf(call: Call): EvidenceItem {
  const id = call.toolCallId;
  const ended = call.status === "completed" || call.status === "failed" ? call.status : undefined;
  const declined = call.declined || (ended === "failed" && DENIED_BY_RULE.test(JSON.stringify(call.content)));
  const status = declined ? "declined" : (ended ?? "inProgress");
  if (changesFiles(call)) {
    return { id, type: "fileChange", status, changes: pathsOf(call).map((path) => ({ path })) };
  }
  const title = call.title ?? "";
  if (call.kind !== "execute") return { id, type: "toolCall", status, tool: title };
  const stillArriving = call.status === "pending" && call.rawInput !== undefined;
  const command = commandSchema.safeParse(call.rawInput).data?.command ?? (stillArriving ? "" : title);
  const exit = exitSchema.safeParse(call.rawOutput).data?.metadata.exit;
  if (exit === undefined) return { id, type: "commandExecution", status, command };
  // OpenCode calls a command completed whatever its exit status.
  return { id, type: "commandExecution", status: exit === 0 ? status : "failed", command, exit_code: exit };
}
