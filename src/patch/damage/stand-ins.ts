import { LineComparison } from "./comparison.ts";
import type { Damage } from "./damage.ts";
import { elision } from "./elision.ts";
import { DATA_FILE, PROSE_FILE } from "./file-kinds.ts";
import { diff, markers } from "./pasted-patch.ts";

/** As `read_files`, `cat -n`, `grep -n` and editors' tools number lines. */
const NUMBERED = /^\s*L?(\d+)(?: ?\||\t|→|:)(.*)/;
const FENCE = /^\s*(?:`{3,}|~{3,})([\w+#./-]*)\s*$/;
/** An escape, which is captured, or a string literal. One that is never closed takes the rest of the line. */
const ESCAPE_OR_STRING = /(\\.)|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`[^`]*`?/g;
/** Past this, a line is generated, and its string literals are not worth telling apart. */
const ESCAPED_LINE_CHARS = 20_000;

/**
 * Finds added text that stands in for the file instead of being it: a remark in place of lines, a patch or its markers,
 * line numbers, a fence around it, or escaped newlines. Each kind is reported once, at its first line.
 */
export function standIns(path: string, before: string, after: string): Damage[] {
  const file = new LineComparison(before, after);
  return [elision, markers, diff, lineNumbers, fence, escapedNewlines].flatMap((check): Damage[] => {
    for (const at of file.added) {
      const predicate = check(file, at, path);
      if (predicate) return [{ rule: "stand_in", line: at + 1, predicate }];
    }
    return [];
  });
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
  } else if (!wrapsFile && !isLeftFromReply(file, at, path)) {
    // In a doc comment or a string, a fence comes with other new text or follows an older one.
    if (file.isNew || file.isAdded(at - 1) || file.had(FENCE)) return undefined;
    const closing = file.next(FENCE, at + 1);
    if (closing === undefined || file.isAdded(closing + 1) || /^\s/.test(file.line(closing)))
      return undefined;
  }
  return "opens a code fence around the new text, and the fence became part of the file.";
}

/** A fence that opens a program, perhaps below a sentence or a file name, or the only one, at its very end. */
function isLeftFromReply(file: LineComparison, at: number, path: string): boolean {
  if (PROSE_FILE.test(path) || DATA_FILE.test(path) || file.had(FENCE) || /^\s/.test(file.line(at)))
    return false;
  if (at === file.last) return file.next(FENCE, 0) === at;
  const above = [at - 2, at - 1].map((line) => file.line(line)).join("\n");
  return at - file.first <= 2 && !/^\s*[#/"'<-]|[=(]/m.test(above);
}

function escapedNewlines(file: LineComparison, at: number, path: string): string | undefined {
  const line = file.line(at);
  if (!line.includes("\\n")) return undefined;
  const pieces = line.split(/(?:\\r)?\\n/);
  const joinsOld = pieces.filter((piece) => piece.trim().length > 2 && file.removes(piece)).length >= 2;
  const isWholeFile =
    file.first === file.last && (file.isNew ? line.endsWith("\\n") : file.around(at).removed > 1);
  const unquoted = line.slice(0, ESCAPED_LINE_CHARS).replace(ESCAPE_OR_STRING, "$1");
  // A line that ends in a backslash is inside a string that goes on.
  const indents = !PROSE_FILE.test(path) && !line.endsWith("\\") && /\\n( {2}|\\t|\t)/.test(unquoted);
  if (!joinsOld && !(unquoted.includes("\\n") && (isWholeFile || (indents && file.around(at).removed > 0))))
    return undefined;
  return "has `\\n` written out where lines should end: the text seems to be escaped twice.";
}
