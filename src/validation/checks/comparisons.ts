import type { RawFinding } from "../../base/finding.ts";
import { nameSome } from "../../base/page.ts";
import type { Checks, Trial, TrialStep } from "../../base/schemas/checks.ts";
import type { TestCounts } from "../../base/schemas/tests.ts";
import { addCounts } from "../results/counts.ts";
import type { TreeView } from "../../base/tree.ts";
import { touchesCode, touchesTests, type TreeChange } from "./change.ts";
import { judgeLines } from "./coverage/findings.ts";
import { Measurement, type FileCoverage } from "./coverage/measurement.ts";
import { lostTests } from "./lost-tests.ts";
import type { Mixture } from "./mixed-tree.ts";
import { judgeNewTests } from "./new-tests.ts";
import { mixedFailures, oldTestsFail } from "./old-tests.ts";
import { failingOnlyIn, idOf, MAX_PLACED, stepAt, testsOf } from "./tests.ts";
import { NoResult } from "./trial.ts";
import { BASE, PROPOSAL, type Order, type Trials } from "./trials.ts";

export type Answer = Omit<Checks, "findings"> & { found?: RawFinding[] };

interface Setting {
  trials: Trials;
  change: TreeChange;
  tree: TreeView;
  paths: readonly string[];
  /** The steps that the tests need, as they ended for the verdict. */
  steps: Pick<TrialStep, "position" | "status" | "counts">[];
  wholeMs: number;
  /** The test files that a narrowed run leaves out. */
  without: readonly string[];
  measures: boolean;
  mayRunElsewhere: boolean;
}

/** The proposal's own run, against which the others are read. */
interface Control {
  trial: Trial;
  coverage?: FileCoverage[];
}

/** A whole run is started only with this share of its usual time left. */
const SHARE_NEEDED = 0.8;

/** The questions about a proposal whose tests pass, or fail only as they did before. Each throws `NoResult`. */
export class Comparisons {
  /** What was noticed on the way. */
  readonly remarks: RawFinding[] = [];
  /** Of the whole suite, if a run has counted it. */
  counts: TestCounts | undefined;
  readonly #setting: Setting;
  #without: readonly string[];
  #control: Promise<Control> | undefined;

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#without = setting.without;
  }

  async oldTests(): Promise<Answer> {
    const { change, paths, steps } = this.#setting;
    // After a PASS, whole runs need no control, and the time may not hold both.
    const needsControl =
      this.#without.length > 0 || steps.some(({ status, counts }) => status !== "PASS" || !counts);
    if (needsControl) await this.#own();
    const mixture: Mixture = { code: "new", tests: "old" };
    const trial = await (change.files.some(touchesCode) ? this.#run(mixture) : this.#base());
    if (trial.steps.every(({ status }) => status === "PASS")) return { old_tests_fail: 0 };
    const control = (await this.#own().catch(noResult))?.trial;
    if (!control && !trial.steps.some(({ ran_tests }) => ran_tests)) await this.#own();
    const failures = mixedFailures(trial, control, paths);
    const again = failures.length > 0 ? await this.#run(mixture).catch(noResult) : undefined;
    const repeated = again && new Set(mixedFailures(again, control, paths).map(({ name }) => name));
    const confirmed = failures.filter(({ name }) => repeated?.has(name) ?? true);
    return {
      old_tests_fail: confirmed.length,
      found: oncePerPlace(oldTestsFail(confirmed.slice(0, MAX_PLACED), change.files)),
    };
  }

  async lostTests(): Promise<Answer> {
    const { trial } = await this.#own();
    const [base, { files }] = [await this.#base(), this.#setting.change];
    const { count, found } = lostTests(base, trial, files);
    // With the tests as they were, the base's run is that of the new tests on the old code.
    const passing = new Set(testsOf(trial, "passed").map(idOf));
    const fixed = failingOnlyIn(base, trial).filter((test) => passing.has(idOf(test)));
    return {
      ...(!files.some(touchesTests) && { fail_before: fixed.length }),
      tests_lost: count,
      found: oncePerPlace(found),
    };
  }

  async newTests(): Promise<Answer> {
    const { change, paths } = this.#setting;
    const { trial: control } = await this.#own();
    const trial = await this.#run({ code: "old", tests: "new" });
    const failures = mixedFailures(trial, control, paths);
    const failsOtherwise = trial.steps.some(
      ({ position, status }) => status !== "PASS" && stepAt(control, position)?.status === "PASS",
    );
    if (failures.length === 0 && failsOtherwise) throw new NoResult("the run failed there, but no test did");
    const { count, found } = judgeNewTests(failures, change.files);
    return { fail_before: count, found };
  }

  async lines(): Promise<Answer> {
    let { coverage } = await this.#own();
    // Lines that the affected tests leave out may be run by the others.
    const isSettled = coverage?.every((file) => "idle" in file && file.idle.length === 0);
    if (coverage && this.#without.length > 0 && !isSettled) coverage = (await this.#measure([]))?.coverage;
    if (!coverage) throw new NoResult("the tests did not pass while they were measured");
    return judgeLines(coverage);
  }

  #own(): Promise<Control> {
    return (this.#control ??= this.#runOwn());
  }

  /** Measuring and narrowing can each break a suite. It is then run whole and plain. */
  async #runOwn(): Promise<Control> {
    const { measures } = this.#setting;
    const wasNarrowed = this.#without.length > 0;
    const first = measures || wasNarrowed ? await this.#measure(this.#without) : undefined;
    if (first) return first;
    this.#without = [];
    const whole = measures && wasNarrowed ? await this.#measure([]) : undefined;
    if (whole) return whole;
    const trial = await this.#run(PROPOSAL);
    if (this.#agrees(trial, true)) return { trial };
    const failed = testsOf(trial, "failed").map(({ name }) => name);
    if (failed.length === 0) throw new NoResult("the tests did not pass a second time");
    this.remarks.push({
      severity: "note",
      rule: "flaky_test",
      message: "A second run of this tree did not pass",
      quote: nameSome(failed),
    });
    return { trial };
  }

  /** Undefined unless the tests end as they did for the verdict. */
  async #measure(without: readonly string[]): Promise<Control | undefined> {
    const { change, tree, paths, measures, mayRunElsewhere } = this.#setting;
    const measurement = measures ? await Measurement.of(change.files, tree, paths) : undefined;
    const trial = await this.#run({ ...PROPOSAL, without }, { measurement });
    return this.#agrees(trial, without.length === 0)
      ? { trial, coverage: measurement?.result(mayRunElsewhere) }
      : undefined;
  }

  /** A step whose tests all pass may still fail a threshold of coverage, which narrowing and measuring both disturb. */
  #agrees(trial: Trial, isWhole: boolean): boolean {
    const agrees = this.#setting.steps.every(({ position, status, counts }) => {
      const step = stepAt(trial, position);
      const passedAll =
        step?.counts?.failed === 0 &&
        step.failures.length === 0 &&
        step.counts.passed >= (isWhole ? (counts?.passed ?? Infinity) : 1);
      return status !== "PASS" || step?.status === "PASS" || passedAll;
    });
    if (agrees && isWhole) this.counts = addCounts(trial.steps.map(({ counts }) => counts));
    return agrees;
  }

  async #base(): Promise<Trial> {
    const { steps } = this.#setting;
    const trial = await this.#run(BASE, {
      accepts: (stored) => steps.every(({ position }) => stepAt(stored, position)),
    });
    return { steps: steps.flatMap(({ position }) => stepAt(trial, position) ?? []) };
  }

  #run(mixture: Mixture, order: Partial<Order> = {}): Promise<Trial> {
    const { trials, steps, wholeMs } = this.#setting;
    const { without = this.#without } = mixture;
    if (steps.length === 0) throw new NoResult("the profile runs no tests");
    const expectedMs = without.length > 0 ? 0 : wholeMs * SHARE_NEEDED;
    return trials.runTests(
      { ...mixture, without },
      { ...order, positions: steps.map(({ position }) => position), expectedMs },
    );
  }
}

function noResult(error: unknown): undefined {
  if (error instanceof NoResult) return undefined;
  throw error;
}

/** One edit can break or drop every case of a table. The first stands for the others. */
function oncePerPlace(found: readonly RawFinding[]): RawFinding[] {
  const placeOf = ({ path, line, message }: RawFinding): string => JSON.stringify([path, line, message]);
  return found.flatMap((finding) => {
    const [first, ...others] = found.filter((other) => placeOf(other) === placeOf(finding));
    if (first !== finding) return [];
    return others.length === 0
      ? finding
      : { ...finding, message: `${finding.message}, with ${others.length} more like it` };
  });
}
