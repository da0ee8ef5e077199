import { PatchgateError } from "../base/errors.ts";
import { gitRecords } from "../base/git/records.ts";
import { GitError, gitFields } from "../base/git/run.ts";
import type { Files } from "./files.ts";
import { pathspecOf } from "./paths.ts";
import type { ReadSource } from "./source.ts";

interface Pattern {
  query: string;
  isRegex: boolean;
  ignoreCase: boolean;
}

/** Only where a match is. Its text comes from the redacted file, never from git's output. */
export interface Hit {
  path: string;
  line: number;
  /** In bytes, from 1. */
  column: number;
}

/** Room for the longest path and two numbers. The line after them can be of any length. */
const RECORD_BYTES = 4200;

const GREP = ["grep", "-z", "-I", "--no-color", "--no-textconv", "--no-recurse-submodules"];

export async function* grep(
  source: ReadSource,
  pattern: Pattern,
  folder: string,
  onUnreadable: () => void,
): AsyncGenerator<Hit> {
  if (pattern.query === "" || /[\n\0]/.test(pattern.query)) {
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      "query must be one line of text.",
      "Search for the most telling line, and set context to see those around it.",
    );
  }
  const run = (syntax: string): AsyncGenerator<Hit> => runGrep(source, syntax, pattern, folder, onUnreadable);
  try {
    yield* run(pattern.isRegex ? "--perl-regexp" : "--fixed-strings");
  } catch (error) {
    if (!(error instanceof GitError) || !error.stderr.includes("USE_LIBPCRE")) throw explained(error);
    try {
      yield* run("--extended-regexp");
    } catch (second) {
      throw explained(second);
    }
  }
}

async function* runGrep(
  { files, signal }: ReadSource,
  syntax: string,
  { query, ignoreCase }: Pattern,
  folder: string,
  onUnreadable: () => void,
): AsyncGenerator<Hit> {
  const args = [
    ...GREP,
    "--line-number",
    "--column",
    syntax,
    ...(ignoreCase ? ["--ignore-case"] : []),
    "-e",
    query,
  ];
  const records = gitRecords(files.git, [...args, ...files.revision, ...pathspecOf(folder)], {
    separator: "\n",
    maxBytes: RECORD_BYTES,
    accept: [1],
    // Hosts often start a server without a locale, and git would then fold the case of ASCII only.
    env: { LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8" },
    signal,
    onWarning: onUnreadable,
  });
  const prefix = prefixOf(files);
  for await (const record of records) {
    const [name = "", line, column] = record.split("\0", 3);
    if (column && name.startsWith(prefix)) {
      yield { path: name.slice(prefix.length), line: Number(line), column: Number(column) };
    }
  }
}

/** The files that a search reads: those with at least one line of text. */
export async function listTextFiles({ files, signal }: ReadSource, folder: string): Promise<string[]> {
  const args = [
    ...GREP,
    "--files-with-matches",
    "--fixed-strings",
    "-e",
    "",
    ...files.revision,
    ...pathspecOf(folder),
  ];
  const names = await gitFields(files.git, args, { accept: [1], signal });
  return names.map((name) => name.slice(prefixOf(files).length));
}

/** What git puts before each path. */
function prefixOf({ revision }: Files): string {
  return revision.map((name) => `${name}:`).join("");
}

function explained(error: unknown): unknown {
  if (!(error instanceof GitError) || !/-e option|pcre2/.test(error.stderr)) return error;
  return new PatchgateError(
    "INVALID_ARGUMENT",
    `The regular expression cannot be used: ${error.stderr.slice(error.stderr.lastIndexOf(": ") + 2)}.`,
    'Correct or simplify it, or search with mode "text".',
  );
}
