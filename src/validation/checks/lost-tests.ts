import type { RawFinding } from "../../base/finding.ts";
import type { Trial } from "../../base/schemas/checks.ts";
import type { TestResult } from "../../base/schemas/tests.ts";
import { addCounts } from "../results/counts.ts";
import { plural } from "../../base/text.ts";
import { without } from "../findings/changed-lines.ts";
import { touchesTests, type ChangedFile } from "./change.ts";
import { testEdits, type TestEdit } from "./expectation.ts";
import { idOf, innermost, isWholeFile, MAX_PLACED, testsOf, titleOf } from "./tests.ts";
import { NoResult } from "./trial.ts";

/** The tests that ran on the base, and that the proposal's run skips or does not have. A new name is no loss. */
export function lostTests(
  base: Trial,
  now: Trial,
  files: readonly ChangedFile[],
): { count: number; found: RawFinding[] } {
  const finding = { severity: "check", rule: "test_no_longer_runs" } as const;
  if (now.steps.some(({ partial }) => partial)) throw new NoResult("the runner stopped at a failure");
  const [ranBefore, ranNow] = [testsOf(base, "passed", "failed"), testsOf(now, "passed", "failed")];
  const skipped = new Set(testsOf(now, "skipped").map(idOf));
  const isUnlisted = ranNow.length + skipped.size === 0 && now.steps.some(({ ran_tests }) => ran_tests);
  if (ranBefore.length === 0 || isUnlisted) {
    const [before, after] = [base, now].map(({ steps }) => addCounts(steps.map(({ counts }) => counts)));
    if (!before || (!after && isUnlisted))
      throw new NoResult("the runner neither lists nor counts its tests");
    const count = Math.max(0, before.passed + before.failed - (after ? after.passed + after.failed : 0));
    const message = `The runner counts ${plural(count, "test")} fewer than on the base.`;
    return { count, found: count > 0 ? [{ ...finding, message }] : [] };
  }

  const edits = testEdits(files);
  const missing = without(ranBefore, ranNow, idOf).filter((test) => !isWholeFile(test));
  const gone = withoutRenamed(
    missing.filter((test) => !skipped.has(idOf(test))),
    without(ranNow, ranBefore, idOf),
    edits,
  );
  const lost = innermost([...missing.filter((test) => skipped.has(idOf(test))), ...gone]);
  const found = lost.slice(0, MAX_PLACED).map((test): RawFinding => ({
    ...finding,
    message: `A test that ran on the base is ${skipped.has(idOf(test)) ? "skipped" : "no longer run"}`,
    quote: test.name,
    ...placeOf(test, edits, files),
  }));
  return { count: lost.length, found };
}

/** Go puts an underscore for each space of a title, and source escapes what a name does not. */
function mentions(lines: readonly string[], test: TestResult): boolean {
  const letters = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");
  const title = letters(titleOf(test));
  return title !== "" && letters(lines.join("")).includes(title);
}

/** Pairs each test that is gone with at most one that is new. */
function withoutRenamed(gone: TestResult[], fresh: TestResult[], edits: readonly TestEdit[]): TestResult[] {
  // A test keeps its title when it moves or its parameters change, and some titles hold a line's number or the time.
  for (const keyOf of [titleOf, ({ name }: TestResult) => name.replace(/\d+/g, "0")]) {
    [gone, fresh] = [without(gone, fresh, keyOf), without(fresh, gone, keyOf)];
  }
  if (gone.length * fresh.length > MAX_PLACED ** 2) return gone;
  const unpaired = new Set(fresh);
  return gone.filter((test) => {
    const retitled = edits.filter(({ was }) => mentions(was, test));
    const successor = [...unpaired].find((other) => retitled.some(({ now }) => mentions(now, other)));
    return !(successor && unpaired.delete(successor));
  });
}

function placeOf(
  test: TestResult,
  edits: readonly TestEdit[],
  files: readonly ChangedFile[],
): Pick<RawFinding, "path" | "line"> {
  const edit = edits.find(({ was, now }) => mentions([...was, ...now], test));
  if (edit) return { path: edit.path, line: Math.max(1, edit.hunk.to) };
  const touched = files.filter(touchesTests);
  for (const { path, now } of touched) {
    const line = now.split("\n").findIndex((text) => mentions([text], test)) + 1;
    if (line > 0) return { path, line };
  }
  const [only] = touched.length === 1 ? touched : [];
  return { path: only?.path, line: only?.hunks[0] && Math.max(1, only.hunks[0].to) };
}
