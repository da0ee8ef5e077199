import { dirname } from "node:path";
import type { Instance, Program } from "../sandbox/environment.ts";
import type { ProcessId } from "../base/process/identity.ts";
import type { Log } from "../base/process/log.ts";
import { freeBytes } from "../worktree/files.ts";
import type { Worktree } from "../worktree/worktree.ts";
import { explainEnd, type StepEnd } from "./explain.ts";
import type { FailureReader } from "./failures/reader.ts";
import type { Step } from "../base/schemas/profile.ts";
import { MAX_STEPS_CHARS, type Outcome, type StepReport } from "../base/schemas/report.ts";

export interface StepContext {
  instance: Instance;
  sandboxed: boolean;
  network: boolean;
  worktree: Pick<Worktree, "path" | "withheld">;
  log: Log;
  signal: AbortSignal;
  onChild: (id: ProcessId) => void;
}

export interface TimeLimit {
  ms: number;
  /** The profile's key that set it. */
  key: string;
}

/** How long output may go on after a step has ended. Without a sandbox, a daemon can hold the pipe for ever. */
const DRAIN_MS = 2000;

export async function runStep(
  step: Step,
  limit: TimeLimit,
  context: StepContext,
  reader: FailureReader,
): Promise<{ report: StepReport; outcome: Outcome }> {
  const { instance, sandboxed, network, log, signal } = context;
  await log.write(`==> ${step.name}: ${JSON.stringify(step.argv)}\n`);
  const started = performance.now();
  const program = await instance.start(step.argv, { network });

  let tail = "";
  const logged = Promise.allSettled(
    program.outputs.map((output) => {
      const read = reader.listener();
      return log.follow(output, (text) => {
        tail = (tail + text).slice(-MAX_STEPS_CHARS);
        read(text);
      });
    }),
  );
  let end: StepEnd;
  try {
    if (program.id !== undefined) context.onChild(program.id);
    end = await waitForEnd(program, limit, signal);
  } catch (error) {
    await program.stop();
    throw error;
  } finally {
    const cutOff = setTimeout(() => program.outputs.forEach((output) => output.destroy()), DRAIN_MS);
    await logged;
    clearTimeout(cutOff);
  }

  const duration = Math.round(performance.now() - started);
  const hides = (path: string): boolean => instance.hides(path);
  const outcome = explainEnd(step, end, {
    tail,
    sandboxed,
    inContainer: instance.inContainer,
    network,
    hides,
    blocked: [...(program.blocked ?? [])],
    withheld: context.worktree.withheld,
    freeBytes: () => freeBytes(dirname(context.worktree.path)),
  });
  const lineEnd = tail === "" || tail.endsWith("\n") ? "" : "\n";
  await log.write(`${lineEnd}<== ${step.name}: ${outcome.reason ?? outcome.status} after ${duration} ms\n`);
  const exitCode = end.kind === "exit" ? { exit_code: end.code } : {};
  return {
    report: {
      name: step.name,
      status: outcome.status,
      ...exitCode,
      duration_ms: duration,
      output_tail: tail,
    },
    outcome,
  };
}

async function waitForEnd(program: Program, limit: TimeLimit, signal: AbortSignal): Promise<StepEnd> {
  let interrupt = (): void => undefined;
  const interrupted = new Promise<undefined>((resolve) => {
    interrupt = () => resolve(undefined);
  });
  const timer = setTimeout(interrupt, limit.ms);
  signal.addEventListener("abort", interrupt);
  if (signal.aborted) interrupt();
  const exit = await Promise.race([program.exit, interrupted]);
  clearTimeout(timer);
  signal.removeEventListener("abort", interrupt);
  if (exit !== undefined) return exit;
  const end: StepEnd = signal.aborted ? { kind: "aborted" } : { kind: "timeout", ...limit };
  return (await program.stop()) ? end : { kind: "unstoppable" };
}
