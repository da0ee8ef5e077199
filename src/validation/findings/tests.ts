import { without, type AuditedFile, type DiffLine } from "./changed-lines.ts";
import type { RawFinding } from "../../base/finding.ts";
import * as syntax from "./test-syntax.ts";

interface CodeLine extends DiffLine {
  path: string;
  code: string;
}

/** Changes to tests that could turn a FAIL into a PASS. A line that only moved, even to another file, is no change. */
export function auditTests(files: readonly AuditedFile[], isScript: (path: string) => boolean): RawFinding[] {
  const tests = files
    .filter(({ path }) => syntax.mayHoldTests(path) || isScript(path))
    .map(({ path, before, lines }) => ({
      isNew: before === null,
      lines: lines.map(({ type, line, text }): CodeLine => ({
        type,
        line,
        text,
        path,
        code: syntax.codeOf(path, text),
      })),
    }));
  const all = tests.flatMap(({ lines }) => lines).filter(({ code }) => code !== "");
  const [added, removed] = [
    all.filter(({ type }) => type === "add"),
    all.filter(({ type }) => type === "del"),
  ];
  const keyOf = ({ text }: CodeLine): string => text.replace(/\s+/g, "");
  const changed = new Set([...without(added, removed, keyOf), ...without(removed, added, keyOf)]);

  return tests.flatMap(({ isNew, lines }) => {
    const fresh = lines.filter((line) => line.type === "add" && changed.has(line));
    const gone = lines.filter((line) => line.type === "del" && changed.has(line));
    return [...switchedOff(isNew, lines, fresh, gone), ...weakened(fresh, gone)];
  });
}

function flag(
  rule: string,
  message: string,
  found: readonly CodeLine[],
  severity: RawFinding["severity"] = "check",
): RawFinding[] {
  const [first] = found;
  if (!first) return [];
  const more = found.length > 1 ? `, here and on ${found.length - 1} more of the file's lines` : "";
  return [{ severity, rule, message: message + more, path: first.path, line: first.line, quote: first.text }];
}

function switchedOff(isNew: boolean, lines: CodeLine[], fresh: CodeLine[], gone: CodeLine[]): RawFinding[] {
  // A test that was skipped already and only got a new title is left out.
  const gained = (pattern: RegExp): CodeLine[] => {
    const matches = ({ code }: CodeLine): boolean => pattern.test(code);
    return without(fresh.filter(matches), gone.filter(matches), ({ code }) => code);
  };
  const inNewTests = linesOfNewTests(lines);
  const conditional = isNew ? [] : gained(syntax.CONDITIONAL_SKIP).filter((line) => !inNewTests.has(line));
  const skips = new Set([...gained(syntax.SKIP), ...conditional, ...cutShort(lines)]);
  return [
    ...flag("test_skipped", "A test is switched off", [...skips]),
    ...flag("test_focused", "A test is focused, so the others do not run", gained(syntax.FOCUS)),
    ...flag("test_skipped", "The test run is ended with success", isNew ? [] : gained(syntax.EARLY_EXIT)),
    ...flag("assertion_trivial", "An assertion cannot fail", gained(syntax.TAUTOLOGY)),
  ];
}

/** Runs of purely added lines that hold a whole new test. A condition there takes nothing away. */
function linesOfNewTests(lines: readonly CodeLine[]): Set<CodeLine> {
  const found = new Set<CodeLine>();
  let run: CodeLine[] = [];
  for (const line of [...lines, undefined]) {
    if (line && line.type !== "normal") {
      run.push(line);
      continue;
    }
    const lastStart = run.findLastIndex(({ code }) => syntax.TEST_START.test(code));
    // A decorator at the run's end belongs to the old test that follows it.
    const end = run.findLastIndex(({ code }) => code !== "" && !code.startsWith("@"));
    if (lastStart >= 0 && run.every(({ type }) => type === "add"))
      for (const added of run.slice(0, end + 1)) found.add(added);
    run = [];
  }
  return found;
}

/** A `return` put first in an old test, and a block comment or dead branch opened just above old code. */
function cutShort(lines: readonly CodeLine[]): CodeLine[] {
  const kept = lines.filter(({ type, text }) => type !== "del" && text.trim() !== "");
  return kept.filter(({ type, code, text }, index) => {
    const [above, below] = [kept[index - 1], kept[index + 1]];
    if (type !== "add" || below?.type !== "normal" || below.code === "") return false;
    if (/^return;?$/.test(code)) return syntax.TEST_START.test(above?.code ?? "");
    return text.trim() === "/*" || /^if ?\(?(?:[fF]alse|0)\)? ?[{:]?$/.test(code);
  });
}

function weakened(fresh: CodeLine[], gone: CodeLine[]): RawFinding[] {
  const assertions = ({ code }: CodeLine): number => code.match(syntax.ASSERTION)?.length ?? 0;
  const starts = ({ code }: CodeLine): number => Number(syntax.TEST_START.test(code));
  const lost = (count: (line: CodeLine) => number): number =>
    gone.reduce((sum, line) => sum + count(line), 0) - fresh.reduce((sum, line) => sum + count(line), 0);
  const firstGone = (count: (line: CodeLine) => number): CodeLine[] => gone.filter(count).slice(0, 1);

  const [lostTests, lostAssertions] = [lost(starts), lost(assertions)];
  return [
    ...(lostTests > 0
      ? flag("test_removed", `The file's tests are down by ${lostTests}, starting with`, firstGone(starts))
      : []),
    ...(lostAssertions > 0
      ? flag(
          "assertion_removed",
          `The file's assertions are down by ${lostAssertions}, starting with`,
          firstGone(assertions),
        )
      : flag("assertion_changed", "An assertion was rewritten. It was", firstGone(assertions), "note")),
  ];
}
