import { lineNumbers } from "../base/text.ts";
import { commonEnding, withEndings, type Bytes } from "./bytes.ts";
import { limitSize } from "./limits.ts";
import type { TextEdit } from "./model.ts";
import { CANDIDATES_SHOWN } from "./problems.ts";
import type { PathlessProblem, PatchReport } from "./report.ts";

/** Replaces text, matching without regard to line endings and keeping the file's. Undefined when it is not there. */
export function replaceText(
  content: Bytes,
  { path, old, replacement, kind }: TextEdit,
  report: PatchReport,
): Bytes | PathlessProblem | undefined {
  const all = kind === "all";
  const literal = meansItsEndings(content, old, replacement);
  const common = commonEnding(content);
  const respell = (text: Bytes): Bytes => (literal ? text : withEndings(text, common ?? "\n"));
  const [needle, wanted] = [respell(old), respell(replacement)];
  // A file with mixed endings is searched in a copy that has only LF.
  const folds = !literal && common === undefined;
  const haystack = folds ? respell(content) : content;

  const places = occurrences(haystack, needle, all);
  if (places.length === 0) return undefined;
  if (places.length > 1 && !all) {
    const message = `The old text occurs more than once. Quote more of it${kind === "once" ? ", or replace all" : ""}.`;
    return { rule: "ambiguous", message, candidates: lineNumbers(haystack, places) };
  }
  limitSize(places.length * (replacement.length - needle.length));

  // What both texts share at their ends is copied from the file, with whatever endings it has there.
  const [head, tail] = sharedEnds(needle, wanted);
  const added = wanted.slice(head, wanted.length - tail);
  const unfold = folds ? unfolder(content) : (at: number): number => at;
  const lastLineEnd = content.lastIndexOf("\n");
  let [result, copied, lineEnd] = ["", 0, -1];
  for (const at of places) {
    const start = unfold(at + head);
    if (lineEnd < start) lineEnd = (content.indexOf("\n", start) + 1 || Infinity) - 1;
    const ending = content[Math.min(lineEnd, lastLineEnd) - 1] === "\r" ? "\r\n" : "\n";
    if ((folds ? withEndings(wanted, ending) : wanted) !== replacement) report.repair("line_endings", path);
    result += content.slice(copied, start) + (folds ? withEndings(added, ending) : added);
    copied = unfold(at + needle.length - tail);
  }
  return result + content.slice(copied);
}

/**
 * Whether the edit's line endings must match literally: it changes only endings, ends between a CR and its LF, or
 * quotes a file with mixed endings exactly.
 */
function meansItsEndings(content: Bytes, old: Bytes, replacement: Bytes): boolean {
  const onlyEndings = withEndings(old, "\n") === withEndings(replacement, "\n");
  if (!old.includes("\r")) return onlyEndings && !content.includes("\r\n");
  return content.includes(old) && (onlyEndings || old.endsWith("\r") || commonEnding(content) === undefined);
}

/** Overlapping occurrences make a single replacement ambiguous. Replacing all takes them from the left. */
function occurrences(haystack: Bytes, needle: Bytes, all: boolean): number[] {
  const places: number[] = [];
  let at = haystack.indexOf(needle);
  while (at >= 0 && (all || places.length < CANDIDATES_SHOWN)) {
    places.push(at);
    at = haystack.indexOf(needle, at + (all ? needle.length : 1));
  }
  return places;
}

/** How many characters two texts share at their start, and how many more at their end. */
function sharedEnds(a: Bytes, b: Bytes): [number, number] {
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [head, tail];
}

/** Maps rising offsets in the text without its CRLFs' CRs back to offsets in the text. */
function unfolder(content: Bytes): (at: number) => number {
  let dropped = 0;
  let next = content.indexOf("\r\n");
  return (at) => {
    for (; next >= 0 && next < at + dropped; dropped++) next = content.indexOf("\r\n", next + 2);
    return at + dropped;
  };
}
