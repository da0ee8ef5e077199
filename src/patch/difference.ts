import { plural } from "../base/text.ts";
import { codePoint } from "../base/visible.ts";
import { textOf, type Bytes } from "./bytes.ts";
import { isNotUtf8 } from "./encoding.ts";
import { keyOf } from "./line-index.ts";

/** Which ends of a line of old text may stop short of the real line's, as an edit's first and last may. */
export interface OpenEnds {
  start: boolean;
  end: boolean;
}

/** `...`, alone or in a comment such as `// ... existing code ...`. */
const ELISION = /^\s*\W{0,12}(\.\.\.|…)/;
const UNSEEN = /[\s\p{Default_Ignorable_Code_Point}]/gu;
const NAMES: Record<string, string> = {
  " ": "a space",
  "\t": "a tab",
  "\r": "a carriage return",
  "\u00A0": "a no-break space",
  "\u00AD": "a soft hyphen",
  "\u200B": "a zero-width space",
  "\u200D": "a zero-width joiner",
  "\u202F": "a narrow no-break space",
  "\u3000": "an ideographic space",
  "\uFEFF": "a byte order mark",
};
/** A longer line is generated, and is not compared character by character. */
const COMPARED_BYTES = 100_000;
/** How much text on one side of a character must agree for it to count as the same place. */
const AGREEING_CHARS = 12;

/** A line without what the eye passes over: spaces, invisible characters, and the forms of quotes, dashes and accents. */
export function looseForm(line: Bytes): string {
  return /[\x80-\xFF]/.test(line) ? fold(textOf(line)) : line.replace(/\s/g, "");
}

function fold(text: string): string {
  return text
    .normalize("NFKD")
    .replace(UNSEEN, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-―−]/g, "-");
}

export function fits(wanted: string, actual: string, { start, end }: OpenEnds): boolean {
  if (start) return end ? actual.includes(wanted) : actual.endsWith(wanted);
  return end ? actual.startsWith(wanted) : actual === wanted;
}

/** Why a line of old text is not the real one, as the end of a sentence, and the column in each where they part. */
export function explainDifference(
  wantedLine: Bytes,
  actualLine: Bytes | undefined,
  open: OpenEnds,
): { cause: string; columns: [wanted: number, actual: number] } {
  if (actualLine !== undefined && actualLine.length > COMPARED_BYTES) {
    const near = open.start ? actualLine.indexOf(wantedLine.slice(0, AGREEING_CHARS)) : 0;
    return { cause: "", columns: [0, Math.max(0, near)] };
  }
  const [wanted, actual] = [textOf(keyOf(wantedLine)), textOf(keyOf(actualLine ?? ""))];
  const start = open.start ? startWithin(wanted, actual) : 0;
  let shared = 0;
  while (shared < wanted.length && wanted[shared] === actual[start + shared]) shared++;
  const [wantedRest, actualRest] = [wanted.slice(shared), actual.slice(start + shared)];
  const contrast = `the file has ${nameOf(actualRest)} where the old text has ${nameOf(wantedRest)}`;

  function cause(): string {
    if (wanted.includes("[REDACTED:"))
      return ", which was shown redacted: leave that line out of the old text";
    if (ELISION.test(wanted))
      return ", where the patch skips lines: write them out, or split the change in two";
    if (actualLine === undefined) return ", which is past the end of the file";
    if (isNotUtf8(actualLine)) return ", which is not UTF-8: leave that line out of the old text";
    if (fits(wanted.normalize(), actual.normalize(), open))
      return `, in Unicode normalisation only: the ${actual === actual.normalize() ? "old text" : "file"} has an accent as a separate character`;
    if (fits(wanted.replace(/\s/g, ""), actual.replace(/\s/g, ""), open))
      return `, in whitespace only: ${(!open.start && indentationContrast(wanted, actual)) || contrast}`;
    const next = wantedRest.slice(1, AGREEING_CHARS);
    // A letter of another script may look the same too. An ASCII one is never named, as it may be a secret's.
    const isOneLetter = /^[^\p{ASCII}]/u.test(actualRest) && actualRest.startsWith(next, 1);
    return isOneLetter || fits(fold(wanted), fold(actual), open) ? `: ${contrast}` : "";
  }
  return { cause: cause(), columns: [shared, start + shared] };
}

/** Undefined unless the lines are indented differently, each with tabs alone or spaces alone. */
function indentationContrast(wanted: string, actual: string): string | undefined {
  const [old, real] = [wanted, actual].map((line) => {
    const indent = /^(?:\t*| *)(?=\S)/.exec(line)?.[0];
    if (!indent) return indent === "" ? "no indentation" : undefined;
    return `an indentation of ${plural(indent.length, indent[0] === "\t" ? "tab" : "space")}`;
  });
  return old && real && old !== real ? `the file has ${real} where the old text has ${old}` : undefined;
}

/** Where in the real line a part of a line most likely starts. */
function startWithin(wanted: string, actual: string): number {
  const folded = fold(actual).indexOf(fold(wanted));
  if (folded < 0) return bestAlignment(wanted, actual);
  let [at, passed] = [0, 0];
  for (const character of actual) {
    passed += character > " " && character <= "~" ? 1 : fold(character).length;
    if (passed > folded) break;
    at += character.length;
  }
  // Both may have blank characters before their first visible one, and those are compared too.
  const blanks = wanted.search(/[^\s\p{Default_Ignorable_Code_Point}]|$/u);
  const floor = Math.max(0, at - blanks);
  while (at > floor && fold(actual.charAt(at - 1)) === "") at--;
  return at;
}

/** Of the starts that line up the text's first or last characters, the one at which most characters agree. */
function bestAlignment(wanted: string, actual: string): number {
  const starts = [AGREEING_CHARS, 4, 2]
    .flatMap((size) => [
      actual.indexOf(wanted.slice(0, size)),
      actual.indexOf(wanted.slice(-size)) - Math.max(0, wanted.length - size),
    ])
    .filter((start) => start >= 0);
  const scores = starts.map(
    (start) => wanted.split("").filter((unit, at) => unit === actual[start + at]).length,
  );
  return starts[scores.indexOf(Math.max(...scores))] ?? 0;
}

function nameOf([character]: string): string {
  if (character === undefined) return "the line's end";
  const name =
    NAMES[character] ??
    (/[\p{L}\p{N}\p{P}\p{S}]/u.test(character) ? `"${character}"` : "a hard-to-see character");
  return character >= " " && character <= "~" ? name : `${name} (${codePoint(character)})`;
}
