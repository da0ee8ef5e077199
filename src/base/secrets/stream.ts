import { unfinishedKeyStart } from "./private-keys.ts";
import { findSpans, redact } from "./scan.ts";
import { maskSpans } from "./span.ts";

/** A line longer than this is passed on in pieces. */
const LONGEST_HELD_LINE = 64 * 1024;
/** How much of such a line is still held back. It is more than the longest one-line secret. */
const LOOKAHEAD = 16 * 1024;
/** How far before a secret the name that gives it away can start. */
const LONGEST_NAME = 256;

/** Redacts text that arrives in arbitrary pieces. Holds back only an unfinished line or key, in bounded memory. */
export async function* redactStream(
  pieces: AsyncIterable<string>,
  known: readonly string[] = [],
): AsyncGenerator<string> {
  let held = "";
  for await (const piece of pieces) {
    held += piece;
    const lineStart = Math.max(held.lastIndexOf("\n"), held.lastIndexOf("\r")) + 1;
    const midLine = held.length - lineStart > LONGEST_HELD_LINE;
    const keyStart = unfinishedKeyStart(held) ?? Infinity;
    let cut = Math.min(midLine ? characterStart(held, held.length - LOOKAHEAD) : lineStart, keyStart);
    if (cut === 0) continue;
    const reach = Math.min(midLine ? cut + LONGEST_NAME : cut, keyStart);
    const spans = (await findSpans(held, known)).filter(({ start }) => start < reach);
    cut = Math.max(cut, spans.at(-1)?.end ?? 0);
    yield maskSpans(held.slice(0, cut), spans);
    held = held.slice(cut);
  }
  if (held !== "") yield await redact(held, known);
}

function characterStart(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}
