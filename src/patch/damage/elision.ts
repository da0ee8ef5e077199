import { plural } from "../../base/text.ts";
import type { LineComparison } from "./comparison.ts";
import { PROSE_FILE } from "./file-kinds.ts";

// A remark such as "the rest is unchanged" in place of text. Two things are weighed: how plainly the words say that
// text was left out, and how many lines went where they stand.

/** A longer line is no remark about left-out text. */
const REMARK_CHARS = 200;
const ELLIPSIS = /\.{3}|…/;
/** What opens a comment or a docstring in common languages and templates, at the start of a line or after code. */
const COMMENT =
  /(?:^(?:\*|;+|%+|'|::|rem\b|\.\. )|(?:^|[\s{(>;,])(?:\/\/|#(?![\w!])|\/\*|--\s|\(\*|\{[-#]|\{\{!|<%[#-])|^#|<!--|"""|''')(.*)/i;
/** A line without code: inside a block comment, a docstring or a document, perhaps in brackets or italics. */
const WORDS_ALONE =
  /^[\s[(<{_>-]*(?:\.{3}(?![\w$([{])|…|(?=\p{L}+,? \p{L}|\p{L}+[\])>]|\P{ASCII}))[^=;{"`]*$/u;
/** A body that is only an ellipsis, as in `function f() { ... }`. */
const ELIDED_BODY = /[{[]\s*(?:\.{3}|…)\s*[}\]][\s,;)]*$/;

const PART =
  "(?:code|file|content|implementation|logic|method|function|class|import|test|line|section|style|rule|config\\w*|component|case|propert(?:y|ie)|field|option|setting|route|document|body|bodie|definition|handler|helper|member|entrie|module|script|text|chapter|stuff)(?:e?s)?";
const KEPT =
  "(?:(?:un(?:changed|modified|touched|altered)|omitted|elided|truncated|snip(?:ped)?|not (?:shown|changed|modified)|(?:the )?same(?: as (?:before|above|it was|(?:in )?the original))?|as[ -](?:before|is|it (?:is|was)|they (?:are|were))|no (?:other |further |more )?changes?(?: needed| required)?)(?: (?:here|below|above|from here(?: on)?|for (?:brevity|clarity|space)))*)";
const WHICH = "(?:existing|previous|original|remaining|other|unchanged|rest of|remainder of|\\d+ more)";
const STAYS = "(?:is|are|remains?|stays?|continues?|kept|left|goes|go)";
/** The whole remark is about left-out text: "existing code", "the rest is unchanged", "other methods as before". */
const PLACEHOLDER = new RegExp(
  [
    `^(?:(?:keep|leave|insert|and|all|of|the|your) ){0,4}${WHICH} (?:\\S+ ){0,2}?${PART}(?: ${STAYS}){0,2}(?: (?:here|below|above|follows?|${KEPT}))?$`,
    `^(?:(?:keep|leave|and|all|the) ){0,3}(?:rest|remainder|others|everything(?: else| below| above)?|(?:\\S+ ){0,4}?${PART})(?: \\S+){0,4}? ${KEPT}$`,
    `^${KEPT}$`,
    "\\b(?:omitted|truncated|removed|skipped|not shown) for brevity$",
  ].join("|"),
  "i",
);
/** Words that a placeholder has, in the languages that models write most. Many an honest comment has them too. */
const MENTIONS_KEPT =
  /\b(?:un(?:changed|modified|touched)|rest of|(?:^|keep |leave |and )the rest|remainder|remaining|same as|the same$|as before|omitted|elided|truncated|no changes?|and so on|sin cambios|sem alterações|resto d|reste du|inchang|unverändert|invariat|inalterad)|不变|不變|省略|其余|其餘|原有|変更なし|そのまま|既存|생략|동일|기존|без изменений|остальн/i;
/** These are so common that they count only in a few words after an ellipsis. */
const MENTIONS_OLD = /\b(?:existing|previous|original)\b/i;
const FEW_WORDS = 8;

/** A remark that only hints counts where this many lines went, and no more than `FEW_LINES` came in their place. */
const LOST_TO = { ellipsis: 5, mention: 10 };
const FEW_LINES = 4;

export function elision(file: LineComparison, at: number, path: string): string | undefined {
  const remark = remarkIn(file.line(at).trim());
  if (remark === undefined) return undefined;
  const words = remark.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
  const trailsOff = ELLIPSIS.test(remark.slice(0, 6));
  const mentions = MENTIONS_KEPT.test(words);
  const says =
    PLACEHOLDER.test(words) ||
    (trailsOff && (mentions || (MENTIONS_OLD.test(words) && words.split(" ").length <= FEW_WORDS)));
  if (!says && !trailsOff && !mentions) return undefined;

  const { removed, added } = file.around(at);
  const lost = removed - added + 1;
  const isInPlace = says
    ? lost > 1 || removed >= LOST_TO.mention
    : added <= FEW_LINES && lost >= LOST_TO[trailsOff ? "ellipsis" : "mention"];
  if (isInPlace)
    return `looks like a placeholder, in place of ${plural(removed, "line")} that the change removes.`;
  // Documentation shortens its examples in just this way.
  if (says && ELLIPSIS.test(remark) && !PROSE_FILE.test(path))
    return "looks like a placeholder for text that was left out.";
  return undefined;
}

/** The part of a line that speaks to a reader and not to a compiler. */
function remarkIn(line: string): string | undefined {
  if (line.length > REMARK_CHARS) return undefined;
  return COMMENT.exec(line)?.[1] ?? ELIDED_BODY.exec(line)?.[0] ?? WORDS_ALONE.exec(line)?.[0];
}
