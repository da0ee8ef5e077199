import { diffWordsWithSpace } from "diff";
import type { Line } from "./hunks.ts";

/** A stretch of a line with one look. A line's pieces join to its exact text. */
export interface Piece {
  text: string;
  scope?: string;
  changed?: boolean;
}

const MAX_COMPARED_CHARS = 1000;
const MAX_WORD_EDITS = 60;

/** Lines that share less than this are different lines, and marking their words would be noise. */
const MIN_SHARED = 0.4;

/** The line cut into the words that its partner has too, and those that it has not. */
function wordsOf({ kind, text, partner }: Line): Piece[] | undefined {
  if (!partner || text.length + partner.text.length > 2 * MAX_COMPARED_CHARS) return undefined;
  const [before, after] = kind === "del" ? [text, partner.text] : [partner.text, text];
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS });
  if (!parts) return undefined;
  const shared = parts.flatMap(({ added, removed, value }) => (added || removed ? [] : value)).join("");
  const size = (part: string): number => part.replace(/\s/g, "").length;
  if (2 * size(shared) < MIN_SHARED * (size(before) + size(after))) return undefined;
  const words = parts
    .filter(({ added, removed }) => (kind === "del" ? !added : !removed))
    .map(({ value, added, removed }) => ({ text: value, changed: added || removed }));
  // One mark across a space reads better than two.
  return words.map((word, index) =>
    word.text === " " && words[index - 1]?.changed && words[index + 1]?.changed
      ? { ...word, changed: true }
      : word,
  );
}

/** Lays the changed words over the line's syntax. */
export function piecesOf(line: Line, syntax: Piece[] = [{ text: line.text }]): Piece[] {
  const words = wordsOf(line);
  if (!words) return syntax;
  const pieces: Piece[] = [];
  let wordEnd = 0;
  let changed: boolean | undefined;
  let at = 0;
  for (const { text, scope } of syntax) {
    const end = at + text.length;
    while (at < end) {
      if (at === wordEnd) {
        const word = words.shift();
        wordEnd = word ? at + word.text.length : Infinity;
        changed = word?.changed;
      }
      const stop = Math.min(end, wordEnd);
      pieces.push({ text: line.text.slice(at, stop), scope, changed });
      at = stop;
    }
  }
  return pieces;
}
