import type { TestResult } from "../../base/schemas/tests.ts";

// Runners that list every test in their output, in a form that is meant for programs or has been stable for years.

export interface ListedTest extends TestResult {
  /** The name without its suites, where the runner's account of a failure gives only that. */
  title?: string;
}

/** Sees every line of one program, and adds the tests that it finds. */
type Listing = (tests: ListedTest[]) => (line: string) => void;

type Status = TestResult["status"];

/** The suites that are open, by their indent. */
class Suites {
  readonly #open: { indent: number; title: string; hasChildren: boolean }[] = [];

  enter(indent: number, title: string): void {
    this.leave(indent);
    this.#open.push({ indent, title, hasChildren: false });
  }

  /** Closes what is open at this indent, and tells whether it held tests. */
  leave(indent: number): boolean {
    let hadChildren = false;
    while ((this.#open.at(-1)?.indent ?? -1) >= indent) hadChildren = this.#open.pop()?.hasChildren ?? false;
    const parent = this.#open.at(-1);
    if (parent) parent.hasChildren = true;
    return hadChildren;
  }

  nameOf(title: string): string {
    return [...this.#open.map((suite) => suite.title), title].join(" > ");
  }
}

/** node:test up to Node 22, and tape, which names a test in a comment above its assertions. */
const tap: Listing = (tests) => {
  const suites = new Suites();
  const plain = (title: string): string => title.replace(/\\([#\\])/g, "$1");
  let comment: string | undefined;
  let last: ListedTest | undefined;
  return (line) => {
    const [, lead, suite] = /^( *)# Subtest: (.*)/.exec(line) ?? [];
    if (lead !== undefined) return suites.enter(lead.length, plain(suite ?? ""));
    if (line.startsWith("# ")) comment = line.slice(2);
    if (last && last === tests.at(-1) && /^ +type: 'suite'$/.test(line)) tests.pop();
    const [, indent, not, dash, text = ""] = /^( *)(not )?ok \d+ (- )?(.*)/.exec(line) ?? [];
    if (indent === undefined) return;
    last = undefined;
    if (suites.leave(indent.length)) return;
    const title = plain(text.replace(/ # (?:SKIP|TODO|time=).*/i, ""));
    const status = / # (?:SKIP|TODO)\b/i.test(text) ? "skipped" : not ? "failed" : "passed";
    const name = dash || comment === undefined ? suites.nameOf(title) : `${comment} > ${title}`;
    tests.push((last = { name, title, status }));
  };
};

/** node:test from Node 23 on. Its closing list repeats each failure, below a line that says where the test is. */
const spec: Listing = (tests) => {
  const suites = new Suites();
  let previous = "";
  return (line) => {
    const isRepeat = previous.startsWith("test at ");
    previous = line;
    const [, indent, mark, title = "", time, directive] =
      /^( *)([▶✔✖﹣⚠]) (.*?)( \(\d+\.\d+ms\)( # .*)?)?$/.exec(line) ?? [];
    if (indent === undefined || isRepeat) return;
    if (time === undefined) return mark === "▶" ? suites.enter(indent.length, title) : undefined;
    if (suites.leave(indent.length) || mark === "▶") return;
    const status = directive || mark === "﹣" ? "skipped" : mark === "✔" ? "passed" : "failed";
    tests.push({ name: suites.nameOf(title), title, status });
  };
};

/** Bun repeats what did not pass, under a heading. */
const bun: Listing = (tests) => {
  let file: string | undefined;
  return (line) => {
    if (/^\d+ tests? (?:failed|skipped|todo):$/.test(line)) file = undefined;
    else file = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/.exec(line)?.[1] ?? file;
    const [, word, name] = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/.exec(line) ?? [];
    if (name !== undefined && file !== undefined) tests.push({ name, file, status: statusOf(word) });
  };
};

const cargo: Listing = (tests) => (line) => {
  const [, name, word] = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
  if (name !== undefined) tests.push({ name, status: statusOf(word) });
};

/** Without `-v` only failures are listed, which is no listing. The package is named after its tests. */
const go: Listing = (tests) => {
  let isVerbose = false;
  let unplaced: ListedTest[] = [];
  return (line) => {
    isVerbose ||= line.startsWith("=== RUN ");
    const [, word, name] = /^\s*--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    if (name !== undefined && isVerbose) {
      const test = { name, status: statusOf(word) };
      tests.push(test);
      unplaced.push(test);
    }
    const file = /^(?:ok {2}|FAIL)\t(\S+)/.exec(line)?.[1];
    if (file === undefined) return;
    for (const test of unplaced) test.file = file;
    unplaced = [];
  };
};

const ctest: Listing = (tests) => (line) => {
  const [, name, end = ""] = /^ *\d+\/\d+ Test +#\d+: (.+?) \.+ *(\S.*)/.exec(line) ?? [];
  if (name === undefined) return;
  const isSkipped = /^\*{3}(?:Skipped|Not Run \(Disabled)/.test(end);
  tests.push({ name, status: end.startsWith("Passed") ? "passed" : isSkipped ? "skipped" : "failed" });
};

function statusOf(word = ""): Status {
  return /^(?:pass|ok)/i.test(word) ? "passed" : /^fail/i.test(word) ? "failed" : "skipped";
}

export const LISTINGS = [tap, spec, bun, cargo, go, ctest];
