import type { Checks, Trial, TrialStep } from "../../base/schemas/checks.ts";
import type { Failure, FailureList } from "../../base/schemas/failure.ts";
import { listFailures } from "../failures/reader.ts";
import { without } from "../findings/changed-lines.ts";
import { idOf, isWholeFile, stepAt } from "./tests.ts";

/** Each failure of a step, with what it does in the same step on the base. */
function compare(
  failures: readonly Failure[],
  step: TrialStep | undefined,
  base: TrialStep | undefined,
): Failure[] {
  if (!base) return [...failures];
  const onBase = new Map(base.tests.map(({ name, status }) => [name, status]));
  const testNames = new Set([...onBase.keys(), ...(step?.tests ?? []).map(({ name }) => name)]);
  // A compiler gives many errors one name. Its lines move with every edit, and addresses and times with every run.
  const keyOf = ({ name, path, message }: Failure): string =>
    testNames.has(name)
      ? name
      : JSON.stringify([name, path, message.replace(/0x\w+|:\d+|\d+ \||[\d.]+ ?m?s\b/g, "")]);
  const fresh = new Set(without(failures, base.failures, keyOf));
  const isWhole = base.status === "PASS" || (!base.partial && base.failures.length > 0);
  return failures.map((failure) => {
    if (!fresh.has(failure)) return { ...failure, on_base: "fails" };
    if (onBase.get(failure.name) === "passed") return { ...failure, on_base: "passes" };
    const isNewTest =
      testNames.has(failure.name) && onBase.size > 0 && !isWholeFile({ ...failure, status: "failed" });
    return { ...failure, on_base: isWhole ? (isNewTest ? "absent" : "passes") : undefined };
  });
}

/** Whether all that is known to fail in the step fails on the base too. */
export function failsAsOnBase(step: TrialStep, base: TrialStep | undefined): boolean {
  if (base?.status !== "FAIL" || step.exit_code !== base.exit_code) return false;
  const [failed, failedBefore] = [step, base].map(({ tests }) =>
    tests.filter(({ status }) => status === "failed"),
  );
  return (
    compare(step.failures, step, base).every(({ on_base }) => on_base === "fails") &&
    without(failed ?? [], failedBefore ?? [], idOf).length === 0 &&
    (step.counts?.failed ?? 0) <= (base.counts?.failed ?? 0)
  );
}

function unnamed({ name, position, output_tail = "" }: TrialStep, base: Trial): Failure {
  return {
    name,
    message: output_tail.trim(),
    on_base: stepAt(base, position)?.status === "PASS" ? "passes" : undefined,
  };
}

export interface FailedVerdict extends Partial<FailureList> {
  /** Of the step that failed. */
  position: number;
  stepCount: number;
  /** Whether a failure may have kept this step from doing the rest of its work. */
  mayHaveStopped: (step: TrialStep) => boolean;
}

/** What a FAIL comes to, given the base's run and, if there was time, a second run of the proposal. */
export function judgeFailures(
  verdict: FailedVerdict,
  ofBase: Trial,
  again: Trial | undefined,
): Omit<Checks, "findings"> {
  const { position, failures: first = [], failures_omitted = 0 } = verdict;
  // A test that the base's run never came to is not absent there.
  const isCutShort = (step: TrialStep): boolean =>
    step.status === "FAIL" && step.ran_tests && verdict.mayHaveStopped(step);
  const base = {
    steps: ofBase.steps.map((step) => ({ ...step, partial: step.partial || isCutShort(step) })),
  };
  const [onBase, repeated] = [stepAt(base, position), again && stepAt(again, position)];
  const failing = again?.steps.filter(({ status }) => status !== "PASS") ?? [];
  const unrepeated = without(first, repeated?.failures ?? [], ({ name }) => name);
  const all = [
    ...failing.flatMap((step) => compare(step.failures, step, stepAt(base, step.position))),
    // The verdict has the output of its own step only.
    ...failing
      .filter((step) => step.position > position && step.output_tail !== undefined)
      .map((step) => unnamed(step, base)),
    ...compare(unrepeated, repeated, onBase).map((failure) =>
      repeated ? { ...failure, flaky: true } : failure,
    ),
  ];
  const fresh = all.filter(({ on_base }) => on_base !== "fails");
  const doubtful = failing.find(
    (step) =>
      !failsAsOnBase(step, stepAt(base, step.position)) ||
      step.failures.length === 0 ||
      verdict.mayHaveStopped(step),
  );
  const isProved =
    again?.steps.length === verdict.stepCount &&
    again.steps.every(({ partial }) => !partial) &&
    fresh.length === 0 &&
    repeated?.status === "FAIL" &&
    first.length + failures_omitted <= repeated.failures.length + unrepeated.length &&
    doubtful === undefined;
  const list = listFailures([...fresh, ...all.filter(({ on_base }) => on_base === "fails")]);
  const omitted = (list.failures_omitted ?? 0) + (repeated ? 0 : failures_omitted);
  const later = again?.steps.filter((step) => step.position > position) ?? [];
  return {
    failures: list.failures,
    failures_omitted: omitted > 0 ? omitted : undefined,
    same_step_fails: onBase && onBase.status !== "INCOMPLETE" ? onBase.status === "FAIL" : undefined,
    later_steps: later.length > 0 ? later.map(({ name, status }) => ({ name, status })) : undefined,
    new_failures: all.length > 0 ? fresh.filter(({ on_base }) => on_base !== undefined).length : undefined,
    no_new_failure: isProved,
    doubtful_step: doubtful?.name,
  };
}
