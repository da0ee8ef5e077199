import { openObjects } from "../../base/git/objects.ts";
import type { Trial, TrialStep } from "../../base/schemas/checks.ts";
import type { Outcome } from "../../base/schemas/report.ts";
import type { TestResult } from "../../base/schemas/tests.ts";
import { countTests } from "../results/counts.ts";
import { redact, secretValues } from "../../base/secrets/scan.ts";
import { clip } from "../../base/text.ts";
import { stepVariables } from "../../sandbox/variables.ts";
import { FailureReader, placeFailures } from "../failures/reader.ts";
import { runProfile, type RunRequest } from "../run-profile.ts";
import { runStep } from "../run-step.ts";
import { timeLimit, type SequenceContext } from "../sequence.ts";
import type { Measurement } from "./coverage/measurement.ts";
import { openProbes } from "./probes/probes.ts";

/** The time for findings. It is spent while steps run, and not while a worktree is made and prepared. */
export interface Budget {
  ms: number;
}

export interface TrialPlan {
  commit: string;
  /** The validation steps to run, by their positions in the profile. */
  positions: readonly number[];
  /** Whether to go on after this step. By default a failure stops nothing. */
  goesOn?: (step: TrialStep) => boolean;
  measurement?: Measurement;
}

/** A further run had no result. The message says why, as the end of a sentence. */
export class NoResult extends Error {}

export const OUT_OF_TIME = "the time for findings ran out, which `validation.evidence_seconds` can raise";

const MESSAGE_CHARS = 800;
const PLACES = 12;

/** Runs the profile on a commit as a validation would, in the same confinement, but with probes and past failures. */
export async function runTrial(request: RunRequest, plan: TrialPlan, budget: Budget): Promise<Trial> {
  const steps: TrialStep[] = [];
  const report = await runProfile({
    ...request,
    commit: plan.commit,
    onProgress: () => undefined,
    validate: (context) => runSteps(request, context, plan, budget, steps),
  });
  if (report.status === "PASS") return { steps };
  if (report.status === "FAIL") return { steps, failed_preparation: report.steps.at(-1)?.name ?? "" };
  throw new NoResult(budget.ms <= 0 ? OUT_OF_TIME : `a further run was INCOMPLETE (${report.reason})`);
}

async function runSteps(
  request: RunRequest,
  context: SequenceContext,
  { commit, positions, goesOn, measurement }: TrialPlan,
  budget: Budget,
  steps: TrialStep[],
): Promise<Outcome> {
  const { store, profile, worktree } = context;
  using objects = openObjects(store);
  const paths = await objects.tree(commit).paths();
  const reports = profile.reports ?? [];
  const probes = await openProbes(context.instance, worktree.path, { paths, reports, measurement });
  const secrets = secretValues(stepVariables(request.sandbox, store.repository.root));

  for (const [position, step] of profile.validation.entries()) {
    if (!positions.includes(position)) continue;
    const reader = new FailureReader([context.instance.root, store.repository.root]);
    await context.baseCaches?.restoreFor(step);
    const limit = timeLimit(step, profile, performance.now() + budget.ms);
    const { report, outcome } = await runStep(step, limit, { ...context, instance: probes.instance }, reader);
    budget.ms -= outcome.reason === "timeout" ? Math.max(limit.ms, report.duration_ms) : report.duration_ms;
    // A crash is what many an old program does to a new test. Any other INCOMPLETE says nothing of the tree.
    if (outcome.status === "INCOMPLETE" && outcome.reason !== "signal") return outcome;

    const printed = reader.end();
    const { probed, reported } = await probes.collect();
    const known = [...printed.tests, ...probed];
    const tests = await tidy(known.length > 0 ? known : reported, reader, secrets);
    const named =
      printed.failures.length > 0
        ? printed.failures
        : tests.filter(({ status }) => status === "failed").map(asParsed);
    // As for a verdict, the next step would then test another tree.
    const isAltered =
      position !== positions.at(-1) && (await worktree.changedPaths({ ignoreModes: true })).length > 0;
    const result: TrialStep = {
      position,
      name: step.name,
      status: report.status,
      exit_code: report.exit_code,
      duration_ms: report.duration_ms,
      failures: report.status === "PASS" ? [] : placeFailures(named, paths),
      ...(report.status !== "PASS" &&
        named.length === 0 && { output_tail: report.output_tail.slice(-MESSAGE_CHARS).toWellFormed() }),
      tests,
      counts: printed.counts ?? (tests.length > 0 ? countTests(tests) : undefined),
      ran_tests: printed.ranTests || tests.length > 0,
      partial: printed.isPartial || isAltered || report.status === "INCOMPLETE",
    };
    steps.push(result);
    if (goesOn?.(result) === false) break;
  }
  return { status: "PASS" };
}

export function asParsed({ name, message = "", places = [], file = "" }: TestResult): {
  name: string;
  message: string[];
  places: string[];
} {
  return { name, message: message.split("\n"), places: [...places, file] };
}

/** A report has not passed through the log, so it still holds the worktree's path, and any secret that a test showed. */
async function tidy(
  tests: readonly TestResult[],
  reader: FailureReader,
  secrets: readonly string[],
): Promise<TestResult[]> {
  const clean = async (text: string): Promise<string> => reader.relative(await redact(text, secrets));
  const names = tests.map(({ name }) => name).join("\n");
  const namesAreSafe = (await redact(names, secrets)) === names;
  return Promise.all(
    tests.map(async ({ name, status, file, message, places }) => ({
      name: namesAreSafe ? reader.relative(name) : await clean(name),
      status,
      file: file && reader.relative(file),
      message: message && clip(await clean(message), MESSAGE_CHARS),
      places: places
        ?.map((place) => reader.relative(place))
        .filter((place) => !/node_modules|node:/.test(place))
        .slice(0, PLACES),
    })),
  );
}
