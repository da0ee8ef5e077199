import type { SecretSpan } from "./span.ts";

export const PRIVATE_KEY_RULE = "private-key";

const ARMOUR = /-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const BODY_LINE = /[A-Za-z0-9+/=]{40,}/g;
const LONGEST_KEY = 32 * 1024;

/** Room before a line of the body for PEM headers, a diff's `+`, a log's timestamp or a string's quotes. */
const LONGEST_GAP = 200;

/** Armoured keys, however their lines are prefixed or escaped. One that is cut off counts; a bare header does not. */
export function findPrivateKeys(text: string): SecretSpan[] {
  const marks = [...text.matchAll(ARMOUR)];
  return marks.flatMap((mark, position) => {
    if (mark[1] !== "BEGIN") return [];
    const next = marks[position + 1];
    const bodyStart = mark.index + mark[0].length;
    const limit = Math.min(next?.index ?? text.length, bodyStart + LONGEST_KEY);
    const bodyEnd = bodyStart + bodyLength(text.slice(bodyStart, limit));
    if (bodyEnd === bodyStart) return [];
    const closed = next?.[1] === "END" && next.index - bodyEnd <= LONGEST_GAP;
    return [
      { rule: PRIVATE_KEY_RULE, start: mark.index, end: closed ? next.index + next[0].length : bodyEnd },
    ];
  });
}

/** Where a key starts whose end may be still to come, if one does. */
export function unfinishedKeyStart(text: string): number | undefined {
  const last = [...text.matchAll(ARMOUR)].at(-1);
  if (last?.[1] !== "BEGIN") return undefined;
  const rest = text.slice(last.index + last[0].length);
  const mayContinue = rest.length < LONGEST_KEY && rest.length - bodyLength(rest) <= 2 * LONGEST_GAP;
  return mayContinue ? last.index : undefined;
}

function bodyLength(text: string): number {
  let length = 0;
  for (const line of text.matchAll(BODY_LINE)) {
    if (line.index - length > LONGEST_GAP) break;
    length = line.index + line[0].length;
  }
  return length;
}
