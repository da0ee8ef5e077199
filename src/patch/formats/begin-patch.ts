import { excerpt, trim, type Bytes } from "../bytes.ts";
import type { Position, Section } from "../model.ts";
import { insideRoot } from "../path-rules.ts";
import type { Problem } from "../problems.ts";
import type { PatchReport } from "../report.ts";
import { isNamePair, namesAgree, readFileHeader } from "./file-header.ts";
import { isBlank, readHunkBody, readHunkHeader } from "./hunk.ts";
import { decodeName } from "./names.ts";

const DIRECTIVE = /^\*\*\* (Begin Patch|End Patch|End of File|(?:Add|Update|Delete) File:|Move to:)(.*)/s;

export function startsBeginPatch(line: Bytes): boolean {
  return /^\*\*\* (Begin Patch|(Add|Update|Delete) File:)/.test(line);
}

/** Reads one `*** Begin Patch` envelope, and returns the index of the line after it. */
export function readBeginPatch(
  lines: readonly Bytes[],
  start: number,
  { root, position }: { root: string | undefined; position: Position },
  report: PatchReport,
): { sections: Section[]; end: number } {
  report.repair("format");
  const sections: Section[] = [];
  let section: Section | undefined;
  // The format rewrites a file by deleting it and adding it again, so a later line can take a refusal back.
  const deletions = new Map<string, Problem>();

  for (let at = start; at < lines.length;) {
    const line = lines[at] ?? "";
    const [, directive, argument = ""] = DIRECTIVE.exec(line) ?? [];
    if (!directive && section) {
      at = readHunk(lines, at, section, report);
      continue;
    }
    at++;
    const name = decodeName(
      trim(argument)
        .replace(/ \*{3}$/, "")
        .replace(/^`(.*)`$/, "$1"),
    );
    const path = insideRoot(name, root, report) ?? name;
    const lastHunk = section?.hunks.at(-1);
    switch (directive) {
      case "End Patch":
        return { sections, end: at };
      case "Add File:":
      case "Update File:": {
        const creates = directive === "Add File:";
        const deletion = deletions.get(path);
        const replaces = creates && deletion !== undefined && report.withdraw(deletion);
        section = { path, creates, replaces, hunks: [], ...position };
        sections.push(section);
        at = skipUnifiedHeader(lines, at, path, root, report);
        break;
      }
      case "Delete File:": {
        const deletion: Problem = { rule: "delete", path, message: "The file is deleted." };
        deletions.set(path, deletion);
        report.refuse(deletion);
        section = { path, creates: false, hunks: [], ...position };
        break;
      }
      case "Move to:":
        report.refuse({
          rule: "rename",
          path: section?.path ?? null,
          new_path: path,
          message: `The file is moved to "${path}".`,
        });
        if (section) Object.assign(section, { path, isRearranged: true });
        break;
      case "End of File":
        if (lastHunk) lastHunk.atEnd = true;
        break;
      default:
        if (directive || trim(line) === "") break;
        report.refuse({
          rule: "syntax",
          path: null,
          patch_line: at,
          message: `No file is named for this line: ${excerpt(line)}`,
        });
    }
  }
  report.refuse(missingEnd(section?.path));
  return { sections: sections.filter((whole) => whole !== section), end: lines.length };
}

export function missingEnd(path: string | undefined): Problem {
  return { rule: "truncated", path: path ?? null, message: "`*** End Patch` is missing." };
}

/** Models mix the formats, and name the file again as a unified diff would. */
function skipUnifiedHeader(
  lines: readonly Bytes[],
  at: number,
  path: string,
  root: string | undefined,
  report: PatchReport,
): number {
  if (!lines[at]?.startsWith("diff --git ") && !(isNamePair(lines, at) && namesAgree(lines, at))) return at;
  const header = readFileHeader(lines, at, root, report);
  if (header.path !== path && header.unstripped !== path) {
    const message = `The header below this file's name is for another, "${header.path}".`;
    report.refuse({ rule: "syntax", path, patch_line: at + 1, message });
  }
  return header.end;
}

function readHunk(lines: readonly Bytes[], at: number, section: Section, report: PatchReport): number {
  const { end: start, ...header } = readHunkHeader(lines, at);
  let next = start;
  while (next < lines.length && !lines[next]?.startsWith("@@") && !DIRECTIVE.test(lines[next] ?? "")) next++;
  let certain = next;
  while (certain > start && isBlank(lines[certain - 1] ?? "")) certain--;
  if (certain > start) {
    // Blank lines before a directive are padding, except where they are said to end the file.
    const end = lines[next]?.startsWith("*** End of File") ? next : certain;
    const order = section.hunks.length === 0 ? "first" : "next";
    section.hunks.push({
      ...header,
      order,
      ...readHunkBody(lines, { start, certain, end }, section, report),
    });
  }
  return next;
}
