import { debug } from "../../base/debug.ts";
import type { Finding } from "../../base/finding.ts";
import { openObjects } from "../../base/git/objects.ts";
import type { Checks, Trial, TrialStep } from "../../base/schemas/checks.ts";
import type { Report } from "../../base/schemas/report.ts";
import { addCounts } from "../results/counts.ts";
import { finishAll } from "../findings/finish.ts";
import type { RunRequest } from "../run-profile.ts";
import { touchesTests, type TreeChange } from "./change.ts";
import { commandReader, mayHaveStopped, mayRunOutsideNode, onlyLints } from "./commands.ts";
import { Comparisons, type Answer } from "./comparisons.ts";
import { beyondReach } from "./diff-findings.ts";
import { unaffectedTests } from "./narrow.ts";
import { failsAsOnBase, judgeFailures } from "./new-or-old.ts";
import { notChecked, questionsOf, type Question } from "./questions.ts";
import { stepAt } from "./tests.ts";
import { NoResult } from "./trial.ts";
import type { TrialStore } from "./trial-store.ts";
import { BASE, PROPOSAL, Trials } from "./trials.ts";

/** Short suites get this much, since twice their time would not hold one run of each kind. */
const LEAST_BUDGET_MS = 30_000;

/** A quicker suite is run whole: its base is then the same for every proposal, and is run only once. */
const NARROWED_FROM_MS = 4000;

/** Answers the questions that a verdict leaves open. What cannot be answered is listed as not checked. */
export async function gatherChecks(
  request: RunRequest,
  change: TreeChange,
  verdict: Report,
  store: TrialStore,
): Promise<Checks> {
  const { profile, signal } = request;
  using objects = openObjects(change.store);
  const tree = objects.tree(change.commit);
  const [paths, commandOf] = await Promise.all([tree.paths(), commandReader(tree)]);
  const commands = profile.validation.map(commandOf);
  const questions = questionsOf(change, profile, verdict);
  const { length: prepared } = profile.preparation;
  const first = prepared - (verdict.preparation_cache === "hit" ? (verdict.cached_steps ?? prepared) : 0);
  let steps = verdict.steps
    .slice(first)
    .map(({ status, duration_ms, tests }, position) => ({ position, status, duration_ms, counts: tests }));

  const found = beyondReach(change, profile);
  let checks: Omit<Checks, "findings"> = {};
  async function answer(question: Question, work: () => Promise<Answer>): Promise<void> {
    if (!questions.includes(question)) return;
    try {
      signal.throwIfAborted();
      const { found: more = [], ...facts } = await work();
      found.push(...more);
      checks = { ...checks, ...facts };
    } catch (error) {
      debug("A question was not answered", error);
      if (signal.aborted) checks.unfinished = true;
      found.push(
        notChecked(
          question,
          signal.aborted ? STOPPED : error instanceof NoResult ? error.message : "a further run broke down",
        ),
      );
    }
  }

  const given = profile.evidence_seconds === undefined ? undefined : { ms: profile.evidence_seconds * 1000 };
  if (verdict.status === "FAIL") {
    // A FAIL has not run the later steps, so its own time says nothing of what they take.
    const trials = new Trials(
      request,
      change,
      store,
      given ?? { ms: 2 * profile.total_timeout_seconds * 1000 },
    );
    await answer("failures", async () => {
      if (steps.length === 0) return judgePreparation(trials, verdict);
      const { again, ...facts } = await judgeFail(trials, verdict, steps.length - 1, commands);
      steps =
        again?.steps.map(({ position, status, duration_ms, counts }) => ({
          position,
          status,
          duration_ms,
          counts,
        })) ?? steps;
      return facts;
    });
  }

  if (verdict.status === "PASS" || checks.no_new_failure) {
    const needed = steps.filter(({ position, counts }) => counts ?? !onlyLints(commands[position] ?? ""));
    const wholeMs = needed.reduce((sum, { duration_ms }) => sum + duration_ms, 0);
    const comparisons = new Comparisons({
      trials: new Trials(request, change, store, given ?? { ms: Math.max(LEAST_BUDGET_MS, 2 * wholeMs) }),
      change,
      tree,
      paths,
      steps: needed,
      wholeMs,
      without: wholeMs >= NARROWED_FROM_MS ? await unaffectedTests(change, tree, paths) : [],
      measures: questions.includes("lines"),
      mayRunElsewhere: needed.some(({ position }) => mayRunOutsideNode(commands[position] ?? "")),
    });
    // With the tests as they were, the lines matter most. Otherwise what became of the tests does.
    const order: Exclude<Question, "failures">[] = change.files.some(touchesTests)
      ? ["oldTests", "lostTests", "newTests", "lines"]
      : ["lines", "lostTests"];
    for (const question of order) await answer(question, () => comparisons[question]());
    found.push(...comparisons.remarks);
    checks.tests ??= comparisons.counts;
  }
  return { ...checks, findings: await finishAll(found) };
}

const STOPPED =
  "the further runs were stopped, or gave way to other work. They start again when this is next validated";

const PASSED_AGAIN: Finding = {
  severity: "note",
  rule: "flaky_test",
  message: "The step passed in a second run of this tree.",
};

async function judgeFail(
  trials: Trials,
  verdict: Report,
  position: number,
  commands: readonly string[],
): Promise<Answer & { again?: Trial }> {
  const positions = [...commands.keys()];
  const passesThere = (step: TrialStep | undefined): boolean =>
    step?.position === position && step.status === "PASS";
  const base = await trials.runTests(BASE, {
    positions,
    goesOn: (step) => !passesThere(step),
    accepts: (trial) => trial.steps.length === positions.length || passesThere(stepAt(trial, position)),
  });
  const goesOn = (step: TrialStep): boolean =>
    step.status === "PASS" ? step.position !== position : failsAsOnBase(step, stepAt(base, step.position));
  const again = await trials.runTests(PROPOSAL, { positions, goesOn }).catch((error: unknown) => {
    if (!(error instanceof NoResult)) throw error;
    return error;
  });
  const second = again instanceof NoResult ? undefined : again;
  const stopped = (step: TrialStep): boolean => mayHaveStopped(commands[step.position] ?? "", step.ran_tests);
  return {
    ...judgeFailures(
      { ...verdict, position, stepCount: positions.length, mayHaveStopped: stopped },
      base,
      second,
    ),
    tests: second && addCounts(second.steps.map(({ counts }) => counts)),
    again: second,
    found:
      again instanceof NoResult
        ? [notChecked("flakes", again.message)]
        : passesThere(stepAt(again, position))
          ? [PASSED_AGAIN]
          : [],
  };
}

/** A hit in the cache would skip the very step that is in question. */
async function judgePreparation(trials: Trials, verdict: Report): Promise<Answer> {
  const { failed_preparation } = await trials.run(BASE, { positions: [], fresh: true });
  const isSame = failed_preparation === verdict.steps.at(-1)?.name;
  return { same_step_fails: isSame || (failed_preparation === undefined ? false : undefined) };
}
