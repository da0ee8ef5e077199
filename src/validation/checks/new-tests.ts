import { posix } from "node:path";
import type { RawFinding } from "../../base/finding.ts";
import { nameSome } from "../../base/page.ts";
import type { Failure } from "../../base/schemas/failure.ts";
import { plural } from "../../base/text.ts";
import { addedLines, touchesCode, type ChangedFile } from "./change.ts";
import { codeLines } from "./coverage/code-lines.ts";

/** How languages say that a name or a module does not exist. */
const MISSING =
  /is not (?:a function|a constructor|defined)|Cannot (?:find|read prop)|does not provide an export|Failed to (?:load|resolve)|has no (?:exported member|attribute|field or method)|does not exist|No module named|cannot (?:import name|find)|unexpected keyword|undefined(?::| reference)|unknown field|unresolved import|no (?:method|field|variant|function)/;

/** An error that keeps a file's tests from running at all. */
const NOT_BUILT = /^(?:error|link error|TS\d+|E\d+|Uncaught exception)$|^\S+\.(?:[cm]?[jt]sx?|py)$/;

/** The first line of a test, snapshot or fixture that the change adds or rewrites. Comments and spacing do not count. */
export function firstNewTest(files: readonly ChangedFile[]): { path: string; line: number } | undefined {
  const squeezed = (text = ""): string => text.replace(/[\s;,]/g, "").replaceAll("'", '"');
  for (const file of files.toSorted((a, b) => Number(b.role === "test") - Number(a.role === "test"))) {
    const isInline = file.split !== undefined && file.path.endsWith(".rs");
    if (!isInline && file.role !== "test" && file.role !== "support") continue;
    const [code, lines, old] = [codeLines(file.path, file.now), file.now.split("\n"), squeezed(file.old)];
    if (old === squeezed(file.now)) continue;
    const lastOfCode = isInline ? Math.max(0, ...code) : 0;
    const added = addedLines(file).filter((line) => (isInline ? line > lastOfCode : code.has(line)));
    const line = added.find((each) => !old.includes(squeezed(lines[each - 1]))) ?? added[0];
    if (line !== undefined) return { path: file.path, line };
  }
  return undefined;
}

/** `failures` are those of the new tests on the old code. Only one that the code's behaviour causes shows that a test notices it. */
export function judgeNewTests(
  failures: readonly Failure[],
  files: readonly ChangedFile[],
): { count: number; found: RawFinding[] } {
  const place = firstNewTest(files);
  if (failures.length === 0) {
    const message =
      "Every new or changed test passes on the old source too, so none of them shows what the change does.";
    const changesSource = files.some((file) => file.role === "source" && touchesCode(file));
    return {
      count: 0,
      found: changesSource ? [{ severity: "check", rule: "passes_without_change", message, ...place }] : [],
    };
  }
  const introduced = newNames(files);
  const lacksName = ({ name, message }: Failure): boolean =>
    NOT_BUILT.test(name) ||
    (MISSING.test(message) && (message.match(/[\w$]+/g) ?? []).some((word) => introduced.has(word)));
  const note = (rule: string, found: readonly Failure[], message: string): RawFinding[] => {
    const quote = nameSome(
      found
        .map(({ name, path }) => (NOT_BUILT.test(name) ? (path ?? name) : name))
        .filter((name, index, all) => all.indexOf(name) === index),
    );
    const { path, line } = found[0]?.line === undefined ? (place ?? {}) : found[0];
    return found.length > 0 ? [{ severity: "note", rule, message, quote, path, line }] : [];
  };
  const noticing = failures.filter((failure) => !lacksName(failure));
  return {
    count: noticing.length,
    found: [
      ...note(
        "fails_before",
        noticing,
        `${plural(noticing.length, "test")} failed on the old code, and passed on the new`,
      ),
      ...note(
        "needs_new_code",
        failures.filter(lacksName),
        "These cannot run on the old code, which lacks what they use, so their failure there shows nothing",
      ),
    ],
  };
}

/** The words that the new source has and the old one lacks, and the names of new files. */
function newNames(files: readonly ChangedFile[]): Set<string> {
  const code = files.filter(touchesCode);
  const words = (text: string): string[] => text.match(/[A-Za-z_$][\w$]*/g) ?? [];
  const known = new Set(code.flatMap(({ old }) => words(old)));
  const added = code.flatMap(({ path, before, now }) =>
    words(before ? now : `${posix.parse(path).name} ${now}`),
  );
  return new Set(
    added.filter(
      (word) => !known.has(word) && !/^(?:is|not|a|no|has|function|undefined|object|TypeError)$/.test(word),
    ),
  );
}
