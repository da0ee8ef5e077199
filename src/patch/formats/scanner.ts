import { excerpt, trim, type Bytes } from "../bytes.ts";
import { retractionIn } from "../drafts.ts";
import { isChange, type Block, type Patch, type Position, type Section } from "../model.ts";
import { insideRoot, withoutDotSlash } from "../path-rules.ts";
import type { PatchReport } from "../report.ts";
import { missingEnd, readBeginPatch, startsBeginPatch } from "./begin-patch.ts";
import { measureHunk } from "./extent.ts";
import { FENCE, indentedClosingFence, opensDiff } from "./fences.ts";
import { readFileHeader, startsFileHeader, type FileHeader } from "./file-header.ts";
import { hasSign, isBlank, readHunkBody, readHunkHeader } from "./hunk.ts";
import { MAIL, readMailHead } from "./mail.ts";
import { unclearPrefix } from "./names.ts";
import { foreignLine, isProse, isStray, type Fence } from "./prose.ts";
import { nameAbove, readBlock, startsBlock } from "./search-replace.ts";

const ELLIPSIS = /^(\.\.\.|\xE2\x80\xA6)\s*$/;
/** The ids of the empty blob, in SHA-1 and SHA-256. */
const EMPTY_BLOB = /^(e69de29|473a0f4)/;

type OpenSection = Section & FileHeader;

type Scanned = Pick<Patch, "sections" | "blocks" | "retractions">;

/** Finds the parts of a patch among prose, fences and mail headers, and hands each to the reader of its format. */
export function scanPatch(lines: Bytes[], root: string | undefined, report: PatchReport): Scanned {
  return new Scanner(lines, root, report).scan();
}

class Scanner {
  readonly #lines: Bytes[];
  readonly #root: string | undefined;
  readonly #report: PatchReport;
  readonly #sections: (Section & Partial<FileHeader>)[] = [];
  readonly #blocks: Block[] = [];
  readonly #position: Position = { commit: 0, passage: 0, retractions: 0 };
  /** The position's count of retractions, at the last one that holds even if nothing follows it. */
  #withdrawn = 0;
  /** The file of the last search and replace block, and the line after that block. */
  #lastBlock: { path?: string; end: number } = { end: 0 };
  /** The file that a hunk here would belong to. */
  #file: OpenSection | undefined;
  #fence: Fence;
  /** A unified diff was opened with `*** Begin Patch`. */
  #awaitsEndPatch = false;
  /** Set once a stray line has been reported, so that the lines after it are not reported one by one. */
  #quiet = false;
  #at = 0;

  constructor(lines: Bytes[], root: string | undefined, report: PatchReport) {
    this.#lines = lines;
    this.#root = root;
    this.#report = report;
  }

  scan(): Scanned {
    while (this.#at < this.#lines.length) {
      const line = this.#lines[this.#at] ?? "";
      if (startsFileHeader(this.#lines, this.#at)) this.#readFile();
      else if (startsBeginPatch(line)) this.#readEnvelope();
      else if (startsBlock(line)) this.#readBlock();
      else if (this.#file && this.#startsHunk(line, this.#file)) this.#readHunk(this.#file);
      else if (MAIL.test(line)) this.#readMailHead();
      else this.#passOver(line);
    }
    if (this.#fence === "patch" && this.#file) this.#cutOff(this.#file, "The code fence is never closed.");
    if (this.#awaitsEndPatch) this.#report.refuse(missingEnd(this.#file?.path));
    const accepted = this.#sections.filter(({ refused }) => !refused);
    const lastParts = [accepted.at(-1), this.#blocks.at(-1)];
    return {
      sections: settlePrefixes(accepted, this.#report),
      blocks: this.#blocks,
      retractions: Math.max(this.#withdrawn, ...lastParts.map((part) => part?.retractions ?? 0)),
    };
  }

  #startsHunk(line: Bytes, file: OpenSection): boolean {
    return /^@@(?!@)/.test(line) || (this.#at === file.end && file.promisesHunks && hasSign(line));
  }

  #readFile(): void {
    const header = readFileHeader(this.#lines, this.#at, this.#root, this.#report);
    const file = { ...header, hunks: [], ...this.#position };
    this.#sections.push(file);
    this.#file = file;
    this.#fence &&= "patch";
    this.#quiet = file.refused;
    this.#at = header.end;

    const isEmptyFile =
      file.creates && (file.blobs ? EMPTY_BLOB.test(file.blobs.after) : !file.promisesHunks);
    const isWhole = isEmptyFile || (file.isRearranged && !file.creates && !file.promisesHunks && !file.blobs);
    if (!isWhole && this.#endsAt(this.#at)) this.#cutOff(file, "The patch ends after this file's header.");
  }

  #readEnvelope(): void {
    if (this.#lines[this.#at]?.startsWith("*** Begin") && startsFileHeader(this.#lines, this.#at + 1)) {
      this.#report.repair("format");
      this.#awaitsEndPatch = true;
      this.#at++;
      return;
    }
    const place = { root: this.#root, position: this.#position };
    const { sections, end } = readBeginPatch(this.#lines, this.#at, place, this.#report);
    this.#awaitsEndPatch = false;
    for (const section of sections) this.#sections.push(section);
    this.#file = undefined;
    this.#at = end;
  }

  #readBlock(): void {
    const patch_line = this.#at + 1;
    const { end, body } = readBlock(this.#lines, this.#at);
    const above = nameAbove(this.#lines.slice(this.#lastBlock.end, this.#at), this.#lastBlock.path);
    const path = above && (insideRoot(above.name, this.#root, this.#report) ?? withoutDotSlash(above.name));
    if ("rule" in body) this.#report.refuse({ ...body, path: path ?? null, patch_line });
    else if (path === undefined || (above?.doubtful && trim(body.old) === "")) {
      const message =
        "Put the file's path, in backticks if it has spaces, on a line of its own above this block.";
      this.#report.refuse({ rule: "syntax", path: null, patch_line, message });
    } else
      this.#blocks.push({ ...body, ...this.#position, path, kind: "lines", number: this.#blocks.length + 1 });
    this.#report.repair("format");
    this.#lastBlock = { path, end };
    this.#file = undefined;
    this.#at = end;
  }

  #readHunk(file: OpenSection): void {
    const lines = this.#lines;
    const { end: start, ...header } = readHunkHeader(lines, this.#at);
    if (start === this.#at) this.#report.repair("headers", file.path);
    const extent = measureHunk(lines, start, header.stated, { fenced: !!this.#fence, fromGit: !!file.blobs });
    this.#at = Math.max(extent.end, this.#at + 1);
    if (file.refused) return;

    if (extent.unclear !== undefined) {
      const message =
        "This may be an added line or a list item. Put the patch in a code fence, or correct the counts.";
      this.#report.refuse({ rule: "syntax", path: file.path, patch_line: extent.unclear + 1, message });
    }
    if (!extent.counted && /^@@[^@]*@@ ?[-+]/.test(lines[start - 1] ?? "")) {
      const message = "A change seems to follow `@@` on the same line. Start a new line for it.";
      this.#report.refuse({ rule: "syntax", path: file.path, patch_line: start, message });
    }
    if (!extent.counted) this.#report.repair("counts", `${file.path}, hunk ${file.hunks.length + 1}`);
    const hunk = { ...header, ...readHunkBody(lines, extent, file, this.#report) };
    if (hunk.lines.length > 0) file.hunks.push(hunk);
    if (!this.#endsAt(extent.end)) return;

    const last = lines[extent.certain - 1] ?? "";
    if (!lines.slice(start, extent.end).some(isChange) && (extent.short || extent.end === start)) {
      this.#cutOff(file, "The last hunk ends before its first change.");
    } else if (extent.short && isChange(last)) {
      this.#cutOff(
        file,
        "The last hunk is shorter than its header says, and stops in the middle of a change.",
      );
    }
    file.openEnded = extent.short || (isChange(last) && !last.endsWith("\n"));
  }

  /** Whether nothing follows but blank lines and ellipses. */
  #endsAt(from: number): boolean {
    let at = from;
    while (isBlank(this.#lines[at] ?? "") || ELLIPSIS.test(this.#lines[at] ?? "")) at++;
    return at >= this.#lines.length;
  }

  #readMailHead(): void {
    const { subject, end } = readMailHead(this.#lines, this.#at + 1);
    this.#report.subject ??= subject;
    this.#at = end;
    this.#position.commit++;
    this.#file = undefined;
    this.#report.repair("surrounding_text");
  }

  #passOver(line: Bytes): void {
    const patch_line = ++this.#at;
    if (this.#file?.creates && ELLIPSIS.test(line))
      this.#cutOff(this.#file, "The new file ends in an ellipsis.");
    if (trim(line) === "" || ELLIPSIS.test(line)) return;
    const path = this.#file?.path ?? null;
    this.#file = undefined;
    this.#report.repair("surrounding_text");
    if (line.startsWith("*** End Patch")) this.#awaitsEndPatch = false;
    const opens = opensDiff(this.#lines, patch_line - 1);
    if (opens && !this.#fence) {
      // From here on, it is a fence like any other.
      const closing = indentedClosingFence(this.#lines, patch_line);
      if (closing !== undefined) this.#lines[closing] = "```\n";
    }
    if (opens || FENCE.test(line)) {
      const opened = /^[`~]+ *(u?diff|patch|$)/.test(trim(line)) ? "patch" : "other";
      this.#fence = this.#fence ? undefined : opened;
      return;
    }
    if (isProse(line)) this.#position.passage++;
    const retraction = this.#sections.length + this.#blocks.length > 0 && !this.#fence && retractionIn(line);
    if (retraction) this.#position.retractions++;
    if (retraction === "outright") this.#withdrawn = this.#position.retractions;
    const foreign = foreignLine(line);
    if (foreign && (foreign.rule !== "syntax" || !this.#quiet)) {
      this.#report.refuse({ ...foreign, path: null, patch_line });
    } else if (isStray(line, this.#lines[patch_line - 2] ?? "", this.#fence) && !this.#quiet) {
      const message = `No \`--- a/path\` and \`+++ b/path\` header comes before this line: ${excerpt(line)}`;
      this.#report.refuse({ rule: "syntax", path, patch_line, message });
    } else return;
    this.#quiet = true;
  }

  #cutOff(file: OpenSection, message: string): void {
    if (!file.refused) this.#report.refuse({ rule: "truncated", path: file.path, message });
    file.refused = true;
  }
}

/** A new file's header has one name only. The other headers show whether that name has a prefix. */
function settlePrefixes(sections: (Section & Partial<FileHeader>)[], report: PatchReport): Section[] {
  const prefixes = new Set(sections.flatMap(({ prefix }) => prefix ?? []));
  const [common] = prefixes.size === 1 ? prefixes : [];
  return sections.flatMap((section) => {
    const { path, unstripped, prefix } = section;
    if (prefix !== undefined || common === undefined || !unstripped?.startsWith(common)) return section;
    if (common !== "" || unstripped === path)
      return { ...section, path: unstripped.slice(common.length), unstripped: undefined };
    report.refuse(unclearPrefix(path, unstripped));
    return [];
  });
}
