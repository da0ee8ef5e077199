import { BOM, bytesOf, splitLines, trim, withoutBom, type Bytes } from "../bytes.ts";
import type { Patch } from "../model.ts";
import { patchError } from "../problems.ts";
import type { PatchReport } from "../report.ts";
import { scanPatch } from "./scanner.ts";

/** The first line that can only be a patch's, and whatever indents or quotes it. */
const FIRST_HEADER =
  /^([ \t>]*)(?:diff --git |--- .*\r?\n\1\+\+\+ |\*\*\* Begin Patch|(?:<{3,9}|-{3,9}) SEARCH|From [0-9a-f]{40,64} )/m;
const UNINDENTED_HEADER = /^(diff --git |@@|\+\+\+ |\*\*\* End Patch)/m;
const MARKED_HEADER = new RegExp(`^${BOM}(?=diff |--- |From |\\*\\*\\* |\`\`\`)`, "gm");

/** Reads a diff in any accepted format. Every problem and repair goes to the report. */
export function parseDiff(diff: Buffer, root: string | undefined, report: PatchReport): Patch {
  const { sections, blocks, retractions } = scanPatch(patchLines(bytesOf(diff), report), root, report);
  if (sections.length + blocks.length === 0 && report.problems.length === 0) {
    report.refuse({ rule: "syntax", path: null, message: "The text has no file header and no hunk." });
  }
  return { sections, blocks, edits: [], retractions };
}

/** Undoes what saving or quoting did to the text as a whole. */
function patchLines(raw: Bytes, report: PatchReport): Bytes[] {
  if (/^(\xFF\xFE|\xFE\xFF)/.test(raw) || raw.slice(0, 2).includes("\0")) {
    const message =
      "The patch is UTF-16, as PowerShell's `>` saves it. Use `git diff --output=FILE`, or save it as UTF-8.";
    throw patchError([{ rule: "syntax", path: null, message }]);
  }
  if (raw.startsWith("\x1B[")) {
    throw patchError([
      { rule: "syntax", path: null, message: "The patch has colour codes. Use `git diff --no-color`." },
    ]);
  }
  // Files that were saved with a mark and then joined have one before each first header.
  let text = withoutBom(raw).replace(MARKED_HEADER, "");
  if (text.length < raw.length) report.repair("patch_bom");
  if (trim(text) === "") throw patchError([{ rule: "empty", path: null, message: "The patch is empty." }]);

  if (!trim(text).includes("\n")) {
    if (text.includes("\\n")) {
      const message = "The patch is one line with `\\n` written out: it was escaped twice.";
      throw patchError([{ rule: "syntax", path: null, message }]);
    }
    text = text.replaceAll("\r", "\n");
    report.repair("patch_line_endings");
  }

  return unindent(text, report);
}

function unindent(text: Bytes, report: PatchReport): Bytes[] {
  const indent = FIRST_HEADER.exec(text)?.[1];
  const isIndented = indent !== undefined && indent !== "" && !UNINDENTED_HEADER.test(text);
  // A quoted string often has spaces after its opening quote and before its closing one.
  const lines = splitLines(isIndented ? text : text.replace(/^([\r\n]*)[ \t]+(?=diff |--- |\*\*\* )/, "$1"));
  if (/^[ \t]{2,}$/.test(lines.at(-1) ?? "")) lines.pop();
  if (!isIndented) return lines;
  report.repair("indentation");
  return lines.map((line) => {
    if (line.startsWith(indent)) return line.slice(indent.length);
    return trim(line) === trim(indent) ? "\n" : line;
  });
}
