import { setTimeout as sleep } from "node:timers/promises";
import { type ErrorBody, toErrorBody } from "../../base/errors.ts";
import { cutItem } from "../../base/evidence.ts";
import { redact, secretValues } from "../../base/secrets/scan.ts";
import type { Assignment, Supervision } from "./assignment.ts";
import { billingWarning } from "./catalog.ts";
import type { Executor, ExecutorType } from "../../workspaces/executor-settings.ts";
import { agentInterrupted, overBudget, stalled, timedOut } from "./failure.ts";
import { withinGrace } from "./process.ts";
import type { AgentRecord } from "../../base/schemas/agent-record.ts";
import { splitReport } from "../../base/schemas/agent-report.ts";
import { type Adapter, Session } from "./session.ts";
import { withoutEntries } from "./set-aside.ts";
import { TRAITS } from "./traits.ts";

const WATCH_INTERVAL_MS = 50;
const EVIDENCE_TEXT_CHARS = 2000;

const acp = async (profile: "owners" | "opencode" | "gemini"): Promise<Adapter> =>
  (await import("./acp/adapter.ts")).acpAdapter((await import("./acp/profiles.ts"))[profile]);

const ADAPTERS: Record<ExecutorType, () => Promise<Adapter>> = {
  codex: async () => (await import("./codex/adapter.ts")).codex,
  claude: async () => (await import("./claude/adapter.ts")).claude,
  dsh: async () => (await import("./plain.ts")).dsh,
  command: async () => (await import("./plain.ts")).command,
  acp: () => acp("owners"),
  opencode: () => acp("opencode"),
  gemini: () => acp("gemini"),
};

interface TurnOutcome {
  record: AgentRecord;
  /** Why the turn did not complete. The record then holds what was seen until that moment. */
  error?: ErrorBody;
}

/** Runs one turn within the executor's bounds. When it returns, the agent has been stopped. All text is redacted. */
export async function runAgent(
  executor: Executor,
  assignment: Assignment,
  supervision: Supervision,
): Promise<TurnOutcome> {
  const adapter = await ADAPTERS[executor.type]();
  const session = new Session(executor, assignment, supervision);
  const warning = billingWarning(executor, supervision.env);
  if (warning) supervision.progress(warning);
  const error = await withoutEntries(assignment.worktree, adapter.setAside ?? [], supervision.holding, () =>
    supervise(adapter, session, supervision),
  ).catch(toErrorBody);
  const keys = secretValues(supervision.env);
  const record = { ...(await recordOf(session, keys)), ...(warning && { warning }) };
  return { record, ...(error && { error: await redactAll(error, keys) }) };
}

async function supervise(adapter: Adapter, session: Session, supervision: Supervision): Promise<undefined> {
  if (supervision.signal.aborted) throw agentInterrupted();
  const over = new AbortController();
  const turn = adapter.run(session);
  try {
    await Promise.race([turn, watch(session, supervision, over.signal)]);
  } catch (error) {
    if (session.cancel) await withinGrace(session.cancel().then(() => turn));
    throw error;
  } finally {
    over.abort();
    await session.close();
  }
}

/** Passes on steering, and rejects on an interrupt or once a limit on time, silence or cost is passed. */
async function watch(session: Session, { signal, steering }: Supervision, over: AbortSignal): Promise<void> {
  const { executor, transcript } = session;
  const { abilities } = TRAITS[executor.type];
  const deadline = performance.now() + executor.timeout_seconds * 1000;
  while (!over.aborted) {
    if (signal.aborted) throw agentInterrupted();
    const now = performance.now();
    if (now > deadline) throw timedOut(executor);
    // Start-up is bounded by the deadline of each request instead.
    const streaming = abilities.includes("evidence") && session.cancel !== undefined;
    if (streaming && !transcript.commandRunning && now - session.activeAt > executor.stall_seconds * 1000) {
      throw stalled(executor, session.trouble);
    }
    if (session.overspent) throw overBudget(executor);
    deliver(session, steering).catch(() => undefined);
    await sleep(WATCH_INTERVAL_MS);
  }
}

/** One instruction at a time. One that the agent refuses stays in the queue, and no more are sent. */
async function deliver(session: Session, steering: string[]): Promise<void> {
  const { steer } = session;
  const [text] = steering;
  if (!steer || text === undefined) return;
  session.steer = undefined;
  await steer(text);
  steering.shift();
  session.steer = steer;
}

async function recordOf({ executor, transcript }: Session, keys: string[]): Promise<AgentRecord> {
  const items = await redactAll([...transcript.items.values()], keys);
  return {
    ...(await redactAll(splitReport(transcript.message), keys)),
    ...(transcript.threadId !== undefined && { thread_id: transcript.threadId }),
    observed: TRAITS[executor.type].abilities.includes("evidence"),
    evidence: items.map((item) => cutItem(item, EVIDENCE_TEXT_CHARS)),
    evidence_omitted: transcript.omitted,
    usage: transcript.usage,
  };
}

/** The same plain data, with likely secrets and the agent's own `keys` masked in its strings. */
async function redactAll<T>(value: T, keys: string[]): Promise<T> {
  if (typeof value === "string") return (await redact(value, keys)) as T;
  if (Array.isArray(value)) return (await Promise.all(value.map((item) => redactAll(item, keys)))) as T;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(await redactAll(Object.entries(value), keys)) as T;
}
