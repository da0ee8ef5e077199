import { clip } from "../base/text.ts";
import { spellBytes } from "../base/utf8.ts";
import { bufferOf, excerpt, EXCERPT_CHARS, type Bytes } from "./bytes.ts";
import type { Problem } from "./problems.ts";

/** The part of a file that a refusal should show. It becomes text only here, after redaction. Lines count from 0. */
interface Quote {
  file: readonly Bytes[];
  from: number;
  to: number;
  /** The first line that differs, the patch's version of it, and the column in each where they part. */
  at: number;
  wanted: Bytes;
  columns: [wanted: number, actual: number];
}

/** A problem whose quote has not been redacted and turned into text yet. */
export type RawProblem = Problem & { quote?: Quote };

/** A whole file as a reader may see it, with every line at its number. */
export type Redact = (content: Buffer) => Promise<string>;

/** More would not fit in an error, so their files are not scanned. */
const QUOTED_PROBLEMS = 60;

/** Turns each quote into `first_difference` and `nearest`. `originals` has each file as it was before the patch. */
export async function withQuotes(
  faults: readonly RawProblem[],
  originals: ReadonlyMap<string | null, Buffer>,
  redact: Redact | undefined,
): Promise<Problem[]> {
  const shown = new Map<Quote["file"], string[] | undefined>();
  const problems: Problem[] = [];
  let quoted = 0;
  for (const { quote, ...problem } of faults) {
    const original = originals.get(problem.path) ?? Buffer.alloc(0);
    if (quote && redact && ++quoted <= QUOTED_PROBLEMS && !shown.has(quote.file))
      shown.set(quote.file, await safeLines(bufferOf(quote.file.join("")), original, redact));
    const lines = quote && shown.get(quote.file);
    problems.push(quote && lines ? { ...problem, ...show(quote, lines) } : problem);
  }
  return problems;
}

/**
 * The redacted lines. Undefined if earlier parts of the patch removed what marks a secret as one, such as a key's first
 * line, since quoting the rest would reveal it.
 */
async function safeLines(content: Buffer, original: Buffer, redact: Redact): Promise<string[] | undefined> {
  const lines = linesOf(await redact(content));
  if (content.equals(original)) return lines;
  const hidden = new Set(hiddenLines(content, lines));
  return hiddenLines(original, linesOf(await redact(original))).every((line) => hidden.has(line))
    ? lines
    : undefined;
}

function hiddenLines(content: Buffer, redacted: readonly string[]): string[] {
  return linesOf(spellBytes(content)).filter((line, at) => line !== redacted[at]);
}

function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

function show(
  { file, from, to, at, wanted, columns }: Quote,
  lines: readonly string[],
): Pick<Problem, "first_difference" | "nearest"> {
  const text = (line: number): string => clip(lines[line] ?? "", EXCERPT_CHARS, line === at ? columns[1] : 0);
  return {
    first_difference: {
      line: at + 1,
      patch: excerpt(wanted, columns[0]),
      file: at < file.length ? text(at) : null,
    },
    nearest: file.slice(from, to).map((_, index) => `${from + index + 1}|${text(from + index)}`),
  };
}
