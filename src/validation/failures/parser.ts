import type { TestCounts, TestResult } from "../../base/schemas/tests.ts";
import { countTests } from "../results/counts.ts";
import { LISTINGS, type ListedTest } from "../results/listings.ts";
import { Totals } from "../results/totals.ts";
import type { OutputBlock, OutputFormat, ParsedFailure } from "./format.ts";
import { bunTest, bunUnhandled } from "./formats/bun.ts";
import { cargoTest, rustc } from "./formats/cargo.ts";
import { gcc, linker, tsc } from "./formats/compilers.ts";
import { ctest } from "./formats/ctest.ts";
import { eslint } from "./formats/eslint.ts";
import { goBuild, goPackage, goTest } from "./formats/go.ts";
import { gradleTest, mavenCompiler, surefire } from "./formats/java.ts";
import { jest } from "./formats/jest.ts";
import { mocha } from "./formats/mocha.ts";
import { nodeCrash, nodeSpec, nodeTap } from "./formats/node-test.ts";
import { pytest, pytestSummary } from "./formats/pytest.ts";
import { unittest } from "./formats/unittest.ts";
import { vitest, vitestUnhandled } from "./formats/vitest.ts";

const FORMATS: OutputFormat[] = [
  [nodeTap, nodeSpec, nodeCrash, vitest, vitestUnhandled, jest, mocha, bunTest, bunUnhandled, tsc, eslint],
  [pytest, pytestSummary, unittest, cargoTest, rustc, goTest, goPackage, goBuild],
  [ctest, gcc, linker, surefire, mavenCompiler, gradleTest],
].flat();

/** These bound the memory, and what a pattern can cost on one line. */
export const LONGEST_LINE = 1000;
const MAX_PARSED = 1000;
const MAX_TESTS = 200_000;
const KEPT_AT_EACH_END = 150;
const LINES_BEFORE = 100;
const KEPT_OF_FAILURE = 40;

/** A failure with the numbers of its first and last line. */
export interface SpannedFailure extends ParsedFailure {
  first: number;
  last: number;
}

/** What one program's output says. */
export interface Parsed {
  failures: SpannedFailure[];
  /** Empty unless the runner lists every test. */
  tests: TestResult[];
  counts: TestCounts | undefined;
  ranTests: boolean;
  /** The runner stopped at a failure, or there was more than is kept. Further failures may be unknown. */
  isPartial: boolean;
}

interface OpenBlock extends OutputBlock {
  first: number;
  last: number;
}

/** Finds the failures and tests in one program's lines as they come. Every format sees every line. */
export class FailureParser {
  readonly #failures: SpannedFailure[] = [];
  readonly #open = new Map<OutputFormat, OpenBlock>();
  readonly #recent: string[] = [];
  readonly #tests: ListedTest[] = [];
  readonly #listings = LISTINGS.map((listing) => listing(this.#tests));
  readonly #totals = new Totals();

  add(wholeLine: string, number: number): void {
    const line = wholeLine.slice(0, LONGEST_LINE);
    this.#totals.add(line);
    if (this.#tests.length < MAX_TESTS) for (const listing of this.#listings) listing(line);
    if (this.#failures.length >= MAX_PARSED) return;
    for (const [format, block] of this.#open) {
      if (format.continues?.(line, this.#recent.at(-1) ?? "") && !format.opens.test(line)) {
        block.last = number;
        if (block.body.push(line) > 3 * KEPT_AT_EACH_END)
          block.body.splice(KEPT_AT_EACH_END, KEPT_AT_EACH_END);
      } else {
        this.#close(format, block);
      }
    }
    for (const format of FORMATS) {
      const heading = format.opens.exec(line)?.slice(1);
      if (heading === undefined) continue;
      const before = this.#recent.slice(-LINES_BEFORE);
      this.#open.set(format, { heading, body: [], before, first: number, last: number });
    }
    if (this.#recent.push(line) > 2 * LINES_BEFORE) this.#recent.splice(0, LINES_BEFORE);
  }

  /** Ends the output. */
  end(): Parsed {
    for (const [format, block] of this.#open) this.#close(format, block);
    const failures = this.#failures.filter(({ name }) => name !== "");
    // The listing knows a test's suites, and the account of its failure knows why it failed.
    const unclaimed = new Set(failures);
    for (const test of this.#tests.filter(({ status }) => status === "failed").slice(0, MAX_PARSED)) {
      const failure = [...unclaimed].find(({ name }) => name === (test.title ?? test.name));
      if (!failure) continue;
      unclaimed.delete(failure);
      failure.name = test.name;
      Object.assign(test, { message: failure.message.join("\n"), places: failure.places });
    }
    const tests = this.#tests;
    const { counts, ranTests, stoppedEarly } = this.#totals;
    return {
      failures,
      tests,
      counts: counts ?? (tests.length > 0 ? countTests(tests) : undefined),
      ranTests: ranTests || tests.length > 0,
      isPartial: stoppedEarly || this.#failures.length >= MAX_PARSED || tests.length >= MAX_TESTS,
    };
  }

  #close(format: OutputFormat, block: OpenBlock): void {
    this.#open.delete(format);
    const failure = format.read(block, this.#failures);
    if (failure === undefined) return;
    this.#failures.push({
      ...failure,
      message: failure.message.slice(0, KEPT_OF_FAILURE),
      places: failure.places.slice(0, KEPT_OF_FAILURE),
      first: block.first,
      last: block.last,
    });
  }
}
