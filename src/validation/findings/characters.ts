import stripBom from "strip-bom";
import { codePoint } from "../../base/visible.ts";
import { without, type AuditedFile } from "./changed-lines.ts";
import type { RawFinding } from "../../base/finding.ts";

/** What is not drawn, or moves the cursor. Tabs, form feeds and the CR of a CRLF are ordinary. */
const HIDDEN = /[\p{Default_Ignorable_Code_Point}\u2028\u2029]|[^\P{Cc}\t\f\r]|\r(?!$)/gu;

/** Where these characters are part of how something is spelt. */
const SPELLING = new RegExp(
  [
    /\u{1f3f4}[\u{e0061}-\u{e007a}]{4,6}\u{e007f}/u, // The flags of regions.
    /(?<=\p{Extended_Pictographic}[\p{Emoji_Modifier}\ufe0f]?)\u200d(?=\p{Extended_Pictographic})/u,
    /(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|\ufe0f(?=\u20e3)/u,
    /(?<=[^\P{L}\p{Script=Latin}]\p{M}{0,3})[\u200c\u200d]/u, // Joiners in Persian and the scripts of India.
    /(?<=\p{Script=Han})\p{Variation_Selector}/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}]/u;
const DIRECTION_MARKS = /[\u200e\u200f\u061c]/g;

/** Characters that the change adds and that a reader of its diff would not see. */
export function auditCharacters({ path, lines }: AuditedFile): RawFinding[] {
  const of = (wanted: string): { character: string; line?: number }[] =>
    lines
      .filter(({ type }) => type === wanted)
      .flatMap(({ text, line }) =>
        hiddenIn(line === 1 ? stripBom(text) : text).map((character) => ({ character, line })),
      );
  const added = without(of("add"), of("del"), ({ character }) => character);
  const inName = hiddenIn(path).map((character) => ({ character, line: undefined }));
  return [false, true].flatMap((isBidi) => {
    const found = [...inName, ...added].filter(
      ({ character }) => /\p{Bidi_Control}/u.test(character) === isBidi,
    );
    if (!found[0]) return [];
    const codes = [...new Set(found.map(({ character }) => character))].slice(0, 5).map(codePoint).join(", ");
    const kind = isBidi
      ? "Bidirectional controls can show text in another order than it runs"
      : "Invisible characters";
    const message = `${kind}: ${codes}, in ${found[0].line ? "added text" : "the file's name"}.`;
    const rule = isBidi ? "bidirectional_character" : "invisible_character";
    return [{ severity: "check", rule, message, path, line: found[0].line }];
  });
}

function hiddenIn(text: string): string[] {
  if (text.search(HIDDEN) < 0) return [];
  const unexplained = text.replace(SPELLING, "");
  const rest = RIGHT_TO_LEFT.test(text) ? unexplained.replace(DIRECTION_MARKS, "") : unexplained;
  return [...new Set(rest.match(HIDDEN))];
}
