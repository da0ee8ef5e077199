import type { Trial, TrialStep } from "../../base/schemas/checks.ts";
import type { TestResult } from "../../base/schemas/tests.ts";
import { without } from "../findings/changed-lines.ts";

/** More old tests than this that fail or are lost are only counted. */
export const MAX_PLACED = 50;

export function idOf({ file = "", name }: TestResult): string {
  return `${file}\0${name}`;
}

export function testsOf({ steps }: Trial, ...statuses: TestResult["status"][]): TestResult[] {
  return steps.flatMap(({ tests }) => tests).filter(({ status }) => statuses.includes(status));
}

export function stepAt({ steps }: Trial, position: number): TrialStep | undefined {
  return steps.find((step) => step.position === position);
}

/** Go lists a test beside its subtests, and it fails or is gone whenever they are. */
export function innermost(tests: readonly TestResult[]): TestResult[] {
  const subtests = tests.filter(({ name }) => /^(?:Test|Fuzz)\w*\//.test(name));
  const parents = new Set(
    subtests.map((test) => idOf({ ...test, name: test.name.slice(0, test.name.lastIndexOf("/")) })),
  );
  return tests.filter((test) => !parents.has(idOf(test)));
}

/** The tests that fail in `trial` and not in `control`. */
export function failingOnlyIn(trial: Trial, control: Trial | undefined): TestResult[] {
  return innermost(without(testsOf(trial, "failed"), control ? testsOf(control, "failed") : [], idOf));
}

/** A runner reports a file that it could not load as one failed test. */
export function isWholeFile({ name }: TestResult): boolean {
  return /^\S+\.(?:[cm]?[jt]sx?|py)$/.test(name);
}

/** The test's own title, without its file, suites and parameters. */
export function titleOf({ name }: TestResult): string {
  const title = name.split(/ [>›] |::/).at(-1) ?? name;
  if (/^(?:Test|Example|Fuzz)\w*\//.test(title)) return title.slice(title.lastIndexOf("/") + 1);
  return /^(?:[\w$]+\.)*([\w$]+)(?:\[.*\]|\(.*\)| \(.*\))?$/.exec(title)?.[1] ?? title;
}
