import { PatchgateError } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { jsonLength } from "../base/page.ts";
import { clip } from "../base/text.ts";
import { gitRecords } from "../base/git/records.ts";
import { GitError } from "../base/git/run.ts";
import { RedactedText } from "../base/secrets/redacted-text.ts";
import { redact } from "../base/secrets/scan.ts";
import { lineRange, type LineRange } from "./line-range.ts";
import { openFile } from "./open-file.ts";
import type { Blame, CommitSummary } from "./results.ts";
import type { ReadSource } from "./source.ts";
import { isBinary, REDACTION_NOTE } from "./text.ts";

/** The smallest size of one blamed line as JSON. It bounds how many lines git is asked for. */
const LEAST_ENTRY_CHARS = 40;
const LINE_CHARS = 300;
const ID_CHARS = 12;

/**
 * Git supplies only the commit of each line. The text comes from the redacted file, and the file's earlier names are
 * not shown.
 */
export async function blameFile(
  source: ReadSource,
  path: string,
  range: LineRange,
  room: number,
): Promise<Blame> {
  const content = await openFile(source, path);
  if (isBinary(content)) {
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `${path} is binary.`,
      operationStep("git_history", { view: "log", path }, "see the commits that changed it"),
    );
  }
  const text = await RedactedText.of(content);
  const [first, last] = lineRange(path, text, range);
  const lastToFit = Math.min(last, first + Math.ceil(room / LEAST_ENTRY_CHARS));
  const origins = await readOrigins(source, path, content, first, lastToFit);

  const commits = new Set<CommitSummary>();
  const lines: Blame["lines"] = [];
  let used = jsonLength([path, REDACTION_NOTE]);
  let line = first;
  for (let origin = origins.get(line); origin; origin = origins.get(++line)) {
    const shown = clip(text.line(line).replace(/\r$/, ""), LINE_CHARS);
    const entry = {
      line,
      commit: origin.commit,
      text: shown,
      ...(text.redacted.has(line) && { redacted: true as const }),
    };
    used += jsonLength(entry) + 1 + (commits.has(origin) ? 0 : jsonLength(origin) + 1);
    if (used > room) break;
    commits.add(origin);
    lines.push(entry);
  }
  return {
    path,
    total_lines: text.lineCount,
    redacted: lines.some((entry) => entry.redacted) ? REDACTION_NOTE : undefined,
    ...(line <= last && { cut_by: "result_size", next_line: line }),
    commits: [...commits],
    lines,
  };
}

async function readOrigins(
  { files, kind, commit: head, signal }: ReadSource,
  path: string,
  content: Buffer,
  first: number,
  last: number,
): Promise<Map<number, CommitSummary>> {
  const origins = new Map<number, CommitSummary>();
  if (last < first) return origins;
  if (head === null) throw notCommitted(path);
  const options = ["--incremental", "--no-textconv", "--no-ignore-revs-file", `-L${first},${last}`];
  const subject = kind === "work_tree" ? ["--contents", "-"] : files.revision;
  const input = kind === "work_tree" ? content : undefined;
  const records = gitRecords(files.git, ["blame", ...options, ...subject, "--", path], {
    separator: "\n",
    input,
    signal,
  });
  const commits = new Map<string, CommitSummary>();
  let current: CommitSummary | undefined;
  try {
    for await (const record of records) {
      const [, id, start, count] = /^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$/.exec(record) ?? [];
      if (id === undefined) {
        if (current) await describe(current, record);
        continue;
      }
      const commit = /^0+$/.test(id) ? "uncommitted" : id.slice(0, ID_CHARS);
      current = commits.get(id) ?? { commit, author: "", date: "", subject: "" };
      commits.set(id, current);
      for (let index = 0; index < Number(count); index++) origins.set(Number(start) + index, current);
    }
  } catch (error) {
    throw error instanceof GitError && error.stderr.includes("no such path") ? notCommitted(path) : error;
  }
  return origins;
}

async function describe(commit: CommitSummary, record: string): Promise<void> {
  if (commit.commit === "uncommitted") return;
  const [key] = record.split(" ", 1);
  const value = record.slice(record.indexOf(" ") + 1);
  if (key === "author") commit.author = clip(await redact(value), 100);
  if (key === "author-time") commit.date = new Date(Number(value) * 1000).toJSON() ?? "";
  if (key === "summary") commit.subject = clip(await redact(value), 200);
}

function notCommitted(path: string): PatchgateError {
  return new PatchgateError(
    "INVALID_ARGUMENT",
    `${path} has never been committed.`,
    operationStep("read_files", { paths: [path], at: "work_tree" }, "read it"),
  );
}
