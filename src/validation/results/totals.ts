import type { TestCounts } from "../../base/schemas/tests.ts";

/** Closing lines that hold counts as `2 passed` or `pass 2`, in the order of the runners' names below. */
const TALLY = new RegExp(
  [
    /^[#ℹ] (?:pass|fail|cancelled|skipped|skip|todo) +\d+$/, // node:test, tape
    /^ +Tests {2}\d.* \(\d+\)$|^Tests: +\d.* total$/, // Vitest, Jest
    /^ {2}\d+ (?:passing \(\w+\)|pending|failing)$/, // Mocha
    /^ +\d+ (?:pass|fail|skip|todo)$/, // Bun
    /^ {2}\d+ tests? (?:passed|failed|skipped|todo)$/, // AVA
    /^(?:=+ )?\d+ (?:passed|failed|skipped|errors?|xfailed|xpassed|deselected)\b.* in [\d.]+s\b/, // pytest
    /^test result: \w+\. \d+ passed;/, // cargo
  ]
    .map(({ source }) => source)
    .join("|"),
);

const WORDS: [keyof TestCounts, RegExp][] = [
  ["passed", /^x?pass/],
  ["failed", /^(?:fail|error|cancelled)/],
  ["skipped", /^(?:skip|todo|pending|ignored|xfailed|expected)/],
];

/** Lines by which a runner says that it ran tests without counting them. */
const UNCOUNTED = /^(?:ok {2}|FAIL)\t\S+\t|^> Task \S*:test\b/;

/** Lines by which a runner says that it stopped at a failure, and so may have left tests out. */
const STOPPED_EARLY =
  /^!+ (?:stopping after|Interrupted:)|^error: test failed, to rerun|^panic: |^Bail out!|^Bailed out after|^\[INFO\] .* SKIPPED$/;

/** Adds up the totals that one program's runners print. */
export class Totals {
  counts: TestCounts | undefined;
  ranTests = false;
  stoppedEarly = false;
  /** unittest gives the number of tests two lines before their outcome. */
  #ran: number | undefined;

  add(line: string): void {
    this.ranTests ||= UNCOUNTED.test(line);
    // Cargo names each failed target in the same words, and counts them only when it has run them all.
    this.stoppedEarly =
      !/^error: \d+ targets? failed/.test(line) && (this.stoppedEarly || STOPPED_EARLY.test(line));
    if (TALLY.test(line)) {
      const text = line.replace(/^[#ℹ] (\w+) +(\d+)$/, "$2 $1");
      for (const [, count, word = ""] of text.matchAll(/(\d+) (?:tests? )?([a-z]+)/g)) {
        const status = WORDS.find(([, pattern]) => pattern.test(word))?.[0];
        if (status) this.#count({ [status]: Number(count) });
      }
      return;
    }
    const sum = (pattern: RegExp): number =>
      [...line.matchAll(pattern)].reduce((total, [, count]) => total + Number(count), 0);
    const outOf = (total: number, failed: number, skipped: number): void =>
      this.#count({ passed: Math.max(0, total - failed - skipped), failed, skipped });
    if (/^Ran \d+ tests? in [\d.]+s$/.test(line)) this.#ran = sum(/^Ran (\d+)/g);
    else if (this.#ran !== undefined && /^(?:OK|FAILED)(?:$| \()/.test(line)) {
      const failed = sum(/(?<!expected )(?:failures|errors|successes)=(\d+)/g);
      outOf(this.#ran, failed, sum(/(?:skipped|expected failures)=(\d+)/g));
      this.#ran = undefined;
    } else if (
      /^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/.test(line)
    ) {
      outOf(sum(/run: (\d+)/g), sum(/(?:Failures|Errors): (\d+)/g), sum(/Skipped: (\d+)/g));
    } else if (/^\d+ tests? completed, \d+ failed/.test(line)) {
      outOf(sum(/^(\d+)/g), sum(/(\d+) failed/g), sum(/(\d+) skipped/g));
    }
  }

  #count({ passed = 0, failed = 0, skipped = 0 }: Partial<TestCounts>): void {
    const counts = (this.counts ??= { passed: 0, failed: 0, skipped: 0 });
    counts.passed += passed;
    counts.failed += failed;
    counts.skipped += skipped;
    this.ranTests = true;
  }
}
