/* oxlint-disable no-control-regex -- Control characters are this file's subject. */

import stripAnsi from "strip-ansi";

/** The start of a sequence whose end may be in the next piece. */
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const OVERWRITTEN = /(?<![^\r\n])[^\r\n]*\r(?=[^\n])/g;

const LONGEST_ESCAPE = 4096;
/** A longer line is passed on before it ends, and can then no longer be overwritten. */
const LONGEST_HELD_LINE = 64 * 1024;

/** Text without escape sequences, with only the last state of a line that was redrawn, and with `\n` for `\r\n`. */
export function plainText(text: string): string {
  return withoutRedraws(withoutEscapes(text)).replace(/\r$/, "");
}

/** `plainText` for text that arrives in arbitrary pieces, in bounded memory. */
export async function* plainStream(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let line = "";
  let escape = "";
  for await (const piece of pieces) {
    const text = escape + piece;
    escape = UNFINISHED_ESCAPE.exec(text.slice(-LONGEST_ESCAPE))?.[0] ?? "";
    const plain = withoutRedraws(line + withoutEscapes(text.slice(0, text.length - escape.length)));
    const lineStart = plain.lastIndexOf("\n") + 1;
    const isTooLong = plain.length - lineStart > LONGEST_HELD_LINE && !plain.endsWith("\r");
    const cut = isTooLong ? plain.length : lineStart;
    line = plain.slice(cut);
    if (cut > 0) yield plain.slice(0, cut);
  }
  const rest = plainText(line + escape);
  if (rest !== "") yield rest;
}

function withoutEscapes(text: string): string {
  return stripAnsi(text.replace(TO_FIRST_COLUMN, "\r"));
}

/** A carriage return at the very end stays, because only the next character tells what it means. */
function withoutRedraws(text: string): string {
  if (!text.includes("\r")) return text;
  return text.replace(/\r+/g, "\r").replace(OVERWRITTEN, "").replaceAll("\r\n", "\n");
}
