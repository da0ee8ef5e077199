import { nameSome } from "../base/page.ts";
import { openObjects } from "../base/git/objects.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import { ABORTED } from "./explain.ts";
import { FailureReader } from "./failures/reader.ts";
import type { WorktreeWithCache } from "./preparation.ts";
import type { Profile, Step } from "../base/schemas/profile.ts";
import { fitSteps, incomplete, type Outcome, type Report, type StepReport } from "../base/schemas/report.ts";
import { runStep, type StepContext, type TimeLimit } from "./run-step.ts";

export interface Progress {
  current_step: string;
  /** The steps that have ended. */
  steps: StepReport[];
}

/** What is known of a run so far. It is filled in as the run goes, so an error loses none of it. */
export type Findings = Pick<
  Report,
  "failures" | "failures_omitted" | "steps" | "sandboxed" | "preparation_cache" | "not_cached"
>;

export interface SequenceContext extends Omit<StepContext, "worktree">, WorktreeWithCache {
  store: PrivateStore;
  commit: string;
  profile: Profile;
  findings: Findings;
  onProgress: (progress: Progress) => void;
  /** Takes the place of the validation steps, for a further run that gives no verdict. */
  validate?: (context: SequenceContext) => Promise<Outcome>;
}

/** `changed` names the tracked files that differ, if they were looked at after the last step. */
export type Ending = Outcome & { changed?: string[] };

const PASS: Outcome = { status: "PASS" };
const LONGEST_PATH = 120;
const LONGEST_OBSTACLE = 600;

/** Runs preparation, or restores it, and then validation, up to the first step that does not pass. */
export async function runSequence(context: SequenceContext): Promise<Ending> {
  const deadline = performance.now() + context.profile.total_timeout_seconds * 1000;
  const prepared = await prepare(deadline, context);
  if (prepared.status !== "PASS") return prepared;
  return context.validate?.(context) ?? runSteps(context.profile.validation, deadline, context);
}

async function prepare(deadline: number, context: SequenceContext): Promise<Outcome> {
  const { cache, profile, findings, log } = context;
  if (cache !== undefined) findings.preparation_cache = (await cache.restore()) ? "hit" : "miss";
  if (findings.preparation_cache === "hit") {
    await log.write("==> Preparation restored from the cache\n");
    return PASS;
  }
  const save = await cache?.watch();
  const online = { ...context, network: true };
  const outcome = await runSteps(profile.preparation, deadline, online);
  // Saved before any validation step can alter it.
  const obstacle = outcome.status === "PASS" ? await save?.() : undefined;
  if (obstacle !== undefined) {
    findings.not_cached = `Preparation was not cached: ${obstacle.slice(0, LONGEST_OBSTACLE)}.`;
    await log.write(`==> ${findings.not_cached}\n`);
  }
  return outcome;
}

async function runSteps(steps: readonly Step[], deadline: number, context: SequenceContext): Promise<Ending> {
  const { store, commit, worktree, profile, findings, signal } = context;
  let changed: string[] | undefined;
  for (const step of steps) {
    const name = JSON.stringify(step.name);
    if (signal.aborted) return ABORTED;
    const limit = timeLimit(step, profile, deadline);
    if (limit.ms <= 0) {
      return incomplete(
        "total_timeout",
        `No time was left for step ${name}. Raise \`total_timeout_seconds\`.`,
      );
    }
    context.onProgress({ current_step: step.name, steps: fitSteps(findings.steps) });
    const reader = new FailureReader([context.instance.root, store.repository.root]);
    const { report, outcome } = await runStep(step, limit, context, reader);
    const tests = steps === profile.validation ? reader.end().counts : undefined;
    findings.steps.push({ ...report, ...(tests && { tests }) });
    if (outcome.status !== "PASS") {
      using objects = openObjects(store);
      Object.assign(findings, await reader.failures(() => objects.tree(commit).paths()));
      return outcome;
    }

    // npm marks the `bin` files of a workspace as executable, and a proposal can do so only through a step.
    changed = await worktree.changedPaths({ ignoreModes: true });
    if (changed.length === 0) continue;
    const change = `Step ${name} changed tracked files (${nameSome(changed.map((path) => JSON.stringify(path.slice(-LONGEST_PATH))))})`;
    if (steps === profile.validation && step === steps.at(-1)) {
      return {
        status: "PASS",
        detail: `${change}. Those changes are not part of the tree that was tested.`,
        changed,
      };
    }
    return incomplete(
      "preflight_failed",
      `${change}, so the next step would test another tree. Put those changes in the proposal, or use a command that only reads them, such as \`npm ci\` or a formatter's check mode.`,
    );
  }
  return { ...PASS, changed };
}

export function timeLimit(step: Step, profile: Profile, deadline = Infinity): TimeLimit {
  const own = (step.timeout_seconds ?? profile.default_step_timeout_seconds) * 1000;
  const left = deadline - performance.now();
  if (left < own) return { ms: left, key: "total_timeout_seconds" };
  return {
    ms: own,
    key: step.timeout_seconds === undefined ? "default_step_timeout_seconds" : "timeout_seconds",
  };
}
