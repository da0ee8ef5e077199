import { nameSome } from "../base/page.ts";
import { openObjects } from "../base/git/objects.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import type { PreparationCache } from "../worktree/cache/preparation-cache.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { RunCaches } from "./base-caches.ts";
import { runPreparationStep } from "./downloads.ts";
import { ABORTED } from "./explain.ts";
import { FailureReader } from "./failures/reader.ts";
import type { Profile, Step } from "../base/schemas/profile.ts";
import { fitSteps, incomplete, type Outcome, type Report, type StepReport } from "../base/schemas/report.ts";
import { runStep, type StepContext, type TimeLimit } from "./run-step.ts";
import { Services } from "./services/services.ts";

export interface Progress {
  current_step: string;
  /** The steps that have ended. */
  steps: StepReport[];
}

/** What is known of a run so far. It is filled in as the run goes, so an error loses none of it. */
export type Findings = Pick<
  Report,
  | "failures"
  | "failures_omitted"
  | "steps"
  | "sandboxed"
  | "preparation_cache"
  | "cached_steps"
  | "not_cached"
>;

export interface SequenceContext extends StepContext {
  worktree: Worktree;
  cache?: PreparationCache;
  baseCaches?: RunCaches;
  /** The values of the owner's variables that no report may show. */
  secrets: readonly string[];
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

/** Runs preparation, or restores it, and then validation among its services, up to the first step that does not pass. */
export async function runSequence(context: SequenceContext): Promise<Ending> {
  const { profile, baseCaches, signal } = context;
  await baseCaches?.restore();
  const deadline = performance.now() + profile.total_timeout_seconds * 1000;
  const prepared = await prepare(deadline, context);
  if (prepared.status !== "PASS") return prepared;
  const ending = await validate(deadline, context);
  if (ending.status !== "INCOMPLETE" && !signal.aborted) await baseCaches?.finish();
  return ending;
}

async function validate(deadline: number, context: SequenceContext): Promise<Ending> {
  const { profile, log, findings } = context;
  await using services = new Services(profile.services ?? [], context);
  for (const { name, argv } of profile.services ?? [])
    await log.write(`==> Service ${name}: ${JSON.stringify(argv)}\n`);
  if (profile.services?.length)
    context.onProgress({ current_step: "services", steps: fitSteps(findings.steps) });
  const started = await services.start(timeLimit({}, profile, deadline));
  if (started.status !== "PASS") return started;
  const ending = await (context.validate?.(context) ?? runSteps(profile.validation, deadline, context));
  // A further run passes whatever its tests do.
  const mayBeToBlame = ending.status === "FAIL" || context.validate !== undefined;
  return (mayBeToBlame ? await services.failure() : undefined) ?? ending;
}

async function prepare(deadline: number, context: SequenceContext): Promise<Outcome> {
  const { cache, profile, findings, log } = context;
  const cached = profile.preparation.slice(0, cache?.steps ?? 0);
  const others = profile.preparation.slice(cached.length);
  let outcome = PASS;
  if (await cache?.restore()) {
    Object.assign(
      findings,
      { preparation_cache: "hit" },
      others.length > 0 && { cached_steps: cached.length },
    );
    await log.write(`==> Restored from the cache: ${cached.map(({ name }) => name).join(", ")}\n`);
  } else if (cache) {
    findings.preparation_cache = "miss";
    const obstacle = await cache.fill(async (view) => {
      Object.assign(findings, { steps: [] });
      delete findings.failures;
      delete findings.failures_omitted;
      await log.write(`==> With ${view === "key" ? "only the files of the cache's key" : "all files"}\n`);
      outcome = await runSteps(cached, deadline, context, view);
      return outcome.status === "PASS" ? "passed" : outcome.status === "FAIL" ? "failed" : "stopped";
    });
    if (obstacle !== undefined) {
      findings.not_cached = `Preparation was not cached: ${obstacle.slice(0, LONGEST_OBSTACLE)}.`;
      await log.write(`==> ${findings.not_cached}\n`);
    }
  }
  return outcome.status === "PASS" ? runSteps(others, deadline, context) : outcome;
}

async function runSteps(
  steps: readonly Step[],
  deadline: number,
  context: SequenceContext,
  view: "key" | "whole" = "whole",
): Promise<Ending> {
  const { store, commit, worktree, profile, findings, signal, baseCaches, log } = context;
  let changed: string[] | undefined;
  for (const step of steps) {
    const name = JSON.stringify(step.name);
    if (signal.aborted) return ABORTED;
    if (steps !== profile.validation && baseCaches?.hasDownloadsOf(step)) {
      await log.write(`==> Restored from the base's downloads: ${step.name}\n`);
      continue;
    }
    if (view === "whole") await baseCaches?.restoreFor(step);
    const limit = timeLimit(step, profile, deadline);
    if (limit.ms <= 0) {
      return incomplete(
        "total_timeout",
        `No time was left for step ${name}. Raise \`total_timeout_seconds\`.`,
      );
    }
    context.onProgress({ current_step: step.name, steps: fitSteps(findings.steps) });
    const reader = new FailureReader([context.instance.root, store.repository.root]);
    const run = steps === profile.validation ? runStep : runPreparationStep;
    const { report, outcome } = await run(step, limit, context, reader);
    const tests = steps === profile.validation ? reader.end().counts : undefined;
    findings.steps.push({ ...report, ...(tests && { tests }) });
    if (outcome.status !== "PASS") {
      using objects = openObjects(store);
      Object.assign(findings, await reader.failures(() => objects.tree(commit).paths()));
      return outcome;
    }

    if (view === "key") continue;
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

export function timeLimit(
  step: Pick<Step, "timeout_seconds">,
  profile: Profile,
  deadline = Infinity,
): TimeLimit {
  const own = (step.timeout_seconds ?? profile.default_step_timeout_seconds) * 1000;
  const left = deadline - performance.now();
  if (left < own) return { ms: left, key: "total_timeout_seconds" };
  return {
    ms: own,
    key: step.timeout_seconds === undefined ? "default_step_timeout_seconds" : "timeout_seconds",
  };
}
