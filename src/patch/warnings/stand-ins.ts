import { plural } from "../../base/text.ts";
import { LineComparison } from "./comparison.ts";
import { warning, type Warning } from "./warning.ts";

/** A longer line is no remark about left-out text. */
const REMARK_CHARS = 160;
const ELLIPSIS = /\.{3}|…/;
/** A line that is a comment, or a remark in brackets or between ellipses, and what it says. */
const REMARK =
  /^(?:\/\/+|#+|\{?\/\*+|<!--|--|;+|%+|[[(<](?=\.{3}|…|[a-z]+ [a-z])|(?=\.{3}(?![\w$([{])|…))(.*)/i;
const PART =
  "(?:code|file|content|implementation|logic|method|function|class|import|test|line|section|style|rule|config\\w*|component|case|propert(?:y|ie)|field|option|setting|route|document)(?:e?s)?";
/** "existing code", "the rest of the file", "other methods unchanged", "same as before". */
const SAYS_LEFT_OUT = new RegExp(
  `^\\W*(?:(?:keep|all|the|your)\\s+){0,2}(?:(?:existing|previous|original|remaining|other|unchanged|rest of(?: the| your)?)\\s+(?:\\S+\\s+){0,2}?${PART}(?:\\W*$|\\s+(?:here|goes|go|remains?|stays?|is|are|unchanged|omitted|as)\\b)|(?:unchanged|same as before|no changes?|omitted)\\W*$)|\\b(?:(?:remains?|stays?) (?:the same|unchanged)|(?:omitted|truncated) for brevity)\\W*$`,
  "i",
);
const SAYS_KEPT = /\b(existing|unchanged|rest of|remaining|previous|original|same as|as before|omitted)\b/i;
/** An ellipsis that says nothing more counts only where this many lines went. */
const LOST_TO_AN_ELLIPSIS = 5;

/** As `read_files`, `cat -n`, `grep -n` and editors' tools number lines. */
const NUMBERED = /^\s*L?(\d+)(?: ?\||\t|→|:)(.*)/;
const FENCE = /^\s*(?:`{3,}|~{3,})([\w+#./-]*)\s*$/;
/** An escape, which is captured, or a string literal. One that is never closed takes the rest of the line. */
const ESCAPE_OR_STRING = /(\\.)|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`[^`]*`?/g;
/** Past this, a line is generated, and its string literals are not worth telling apart. */
const ESCAPED_LINE_CHARS = 20_000;

const PROSE_FILE = /\.(md|mdx|mdc|markdown|[qr]md|rst|adoc|txt|tex)$/i;
const DATA_FILE = /\.([ctp]sv|dat|txt|log|out|snap)$/i;

/**
 * Finds added text that stands in for the file instead of being it: a remark in place of lines, line numbers,
 * a fence around it, or escaped newlines. Each kind is reported once, at its first line.
 */
export function standIns(path: string, before: string, after: string): Warning[] {
  const file = new LineComparison(before, after);
  return [elision, lineNumbers, fence, escapedNewlines].flatMap((check) => {
    for (const at of file.added) {
      const predicate = check(file, at, path);
      if (predicate) return warning("stand_in", path, at + 1, predicate);
    }
    return [];
  });
}

function elision(file: LineComparison, at: number, path: string): string | undefined {
  const line = file.line(at).trim();
  const remark = line.length <= REMARK_CHARS ? REMARK.exec(line)?.[1] : undefined;
  if (remark === undefined) return undefined;
  const trailsOff = ELLIPSIS.test(remark.slice(0, 6));
  const explains = SAYS_LEFT_OUT.test(remark) || (trailsOff && SAYS_KEPT.test(remark));
  if (!explains && !trailsOff) return undefined;
  const { removed, added } = file.around(at);
  const lost = removed - added + 1;
  if (explains ? lost > 0 : lost >= LOST_TO_AN_ELLIPSIS && added <= 2)
    return `looks like a placeholder, in place of ${plural(removed, "line")} that the change removes.`;
  // Documentation shortens its examples in just this way.
  if (explains && ELLIPSIS.test(remark) && !PROSE_FILE.test(path))
    return "looks like a placeholder for text that was left out.";
  return undefined;
}

function lineNumbers(file: LineComparison, at: number, path: string): string | undefined {
  const [, number, text = ""] = NUMBERED.exec(file.line(at)) ?? [];
  if (number === undefined || file.had(NUMBERED)) return undefined;
  const repeatsOld = text.trim().length > 2 && file.removes(text);
  // A table or a dictionary may count its rows too.
  const countsLines = Number(number) === at + 1 && !(file.isNew && DATA_FILE.test(path));
  const continues = Number(NUMBERED.exec(file.line(at + 1))?.[1]) === Number(number) + 1;
  if (!(continues ? repeatsOld || countsLines : countsLines && !file.isNew)) return undefined;
  return "starts with a line number, as a listing of the file does.";
}

function fence(file: LineComparison, at: number, path: string): string | undefined {
  const language = FENCE.exec(file.line(at))?.[1];
  if (language === undefined) return undefined;
  const wrapsFile =
    at === file.first && FENCE.exec(file.line(file.last))?.[1] === "" && file.isAdded(file.last);
  if (PROSE_FILE.test(path) && !/\.txt$/i.test(path)) {
    if (!wrapsFile || !/^(markdown|md|mdx|rst)$/.test(language)) return undefined;
  } else if (!wrapsFile) {
    // In a doc comment or a string, a fence comes with other new text or follows an older one.
    if (file.isAdded(at - 1) || file.had(FENCE)) return undefined;
    const closing = file.next(FENCE, at + 1);
    if (closing === undefined || file.isAdded(closing + 1) || /^\s/.test(file.line(closing)))
      return undefined;
  }
  return "opens a code fence around the new text, and the fence became part of the file.";
}

function escapedNewlines(file: LineComparison, at: number, path: string): string | undefined {
  const line = file.line(at);
  if (!line.includes("\\n")) return undefined;
  const pieces = line.split(/(?:\\r)?\\n/);
  const joinsOld = pieces.filter((piece) => piece.trim().length > 2 && file.removes(piece)).length >= 2;
  const isWholeFile =
    file.first === file.last && (file.isNew ? line.endsWith("\\n") : file.around(at).removed > 1);
  const unquoted = line.slice(0, ESCAPED_LINE_CHARS).replace(ESCAPE_OR_STRING, "$1");
  const indents = !PROSE_FILE.test(path) && /\\n( {2}|\\t|\t)/.test(unquoted);
  if (!joinsOld && !(unquoted.includes("\\n") && (isWholeFile || (indents && file.around(at).removed > 0))))
    return undefined;
  return "has `\\n` written out where lines should end: the text seems to be escaped twice.";
}
