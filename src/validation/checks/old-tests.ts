import type { RawFinding } from "../../base/finding.ts";
import type { Trial } from "../../base/schemas/checks.ts";
import type { Failure } from "../../base/schemas/failure.ts";
import { clip } from "../../base/text.ts";
import { locator } from "../failures/locate.ts";
import { without } from "../findings/changed-lines.ts";
import { touchesTests, type ChangedFile } from "./change.ts";
import { changedExpectation, testEdits } from "./expectation.ts";
import { isOfTests, roleOf } from "./roles.ts";
import { failingOnlyIn, stepAt } from "./tests.ts";
import { asParsed, NoResult } from "./trial.ts";

const MESSAGE_CHARS = 200;

/**
 * What fails in a run of a mixed tree, and not with the proposal as it is. `control` is the proposal's own run, and may be
 * left out after a PASS. A failure's place is in the tests' side, at the assertion that failed.
 */
export function mixedFailures(mixed: Trial, control: Trial | undefined, paths: readonly string[]): Failure[] {
  const testPaths = paths.filter((path) => isOfTests(roleOf(path)) || path.endsWith(".rs"));
  const locate = locator(testPaths);
  const ofTests = failingOnlyIn(mixed, control).map((test): Failure => {
    const printed = mixed.steps.flatMap(({ failures }) => failures).find(({ name }) => name === test.name);
    return {
      name: test.name,
      message: printed?.message ?? test.message ?? "",
      ...locate({ ...asParsed(test), folder: test.file }),
    };
  });
  const others = mixed.steps.flatMap((step) => {
    const own = control && stepAt(control, step.position);
    if (step.status === "PASS") return [];
    const unlisted = without(step.failures, own?.failures ?? [], ({ name }) => name).filter(
      ({ name }) => !step.tests.some((test) => test.name === name),
    );
    // A test file that does not compile has no tests to list.
    const ofTestFiles = unlisted.filter(({ path }) => path !== undefined && testPaths.includes(path));
    if (step.tests.length > 0) return ofTestFiles;
    const isOnlyWitness = step.ran_tests || !(control ?? mixed).steps.some(({ ran_tests }) => ran_tests);
    if (own?.status === "FAIL" || !isOnlyWitness) {
      if (own?.status === "PASS" && own.ran_tests && ofTestFiles.length === 0)
        throw new NoResult(`step ${JSON.stringify(step.name)} failed before any test ran`);
      return ofTestFiles;
    }
    return unlisted.length > 0 ? unlisted : [{ name: step.name, message: `exit code ${step.exit_code}` }];
  });
  // Of a file that does not load, node:test lists the name, and the cause is printed apart.
  const causes = new Map(others.map((failure) => [failure.path, failure]));
  const explained = ofTests.map((failure) => ({
    ...failure,
    ...causes.get(failure.name),
    name: failure.name,
  }));
  return [...explained, ...others.filter(({ path }) => !ofTests.some(({ name }) => name === path))];
}

/** One finding for each old test, with what it expected and what its new version does. */
export function oldTestsFail(failures: readonly Failure[], files: readonly ChangedFile[]): RawFinding[] {
  const edits = testEdits(files);
  const fallback = files.find(touchesTests)?.path;
  return failures.map((failure) => {
    const edit = changedExpectation(edits, failure, `${failure.name} ${failure.message}`);
    const why = clip(failure.message.replace(/\s+/g, " ").trim(), MESSAGE_CHARS);
    return {
      severity: "check",
      rule: "old_tests_fail",
      message: "The base's version of a test fails on the new code",
      quote: [[failure.name, why].filter(Boolean).join(": "), edit?.text].filter(Boolean).join(" · "),
      path: edit?.path ?? failure.path ?? fallback,
      line: edit?.line,
    };
  });
}
