import { sep } from "node:path";
import { pathToFileURL } from "node:url";
import { fit } from "../../base/page.ts";
import { clip } from "../../base/text.ts";
import type { FailureList } from "../../base/schemas/failure.ts";
import type { ParsedFailure } from "./format.ts";
import { locator } from "./locate.ts";
import { LONGEST_LINE } from "./parser.ts";
import { StreamParser } from "./stream-parser.ts";

/** The most that a list of failures takes as JSON. */
export const MAX_FAILURES_CHARS = 6000;

const MAX_FAILURES = 30;
const LONGEST_NAME = 200;
const MESSAGE_CHARS = { least: 120, most: 800, together: 3600 };

/** Collects the failures in a program's output as it is printed, in bounded memory, however long the output is. */
export class FailureReader {
  readonly #root: RegExp;
  readonly #streams: { parser: StreamParser; unfinished: string }[] = [];

  /** `roots` are the absolute paths at which the program sees the tree. */
  constructor(roots: readonly [string, ...string[]]) {
    const spellings = roots.flatMap((root) => [pathToFileURL(root).href, root, root.replaceAll(sep, "/")]);
    const literals = spellings.map((text) => text.replace(/[^\w/]/g, "\\$&"));
    this.#root = new RegExp(`(?<![\\w./-])(?:${literals.join("|")})[/\\\\]`, "g");
  }

  /** Takes the plain text of one stream, in pieces of any size. */
  listener(): (text: string) => void {
    const stream = { parser: new StreamParser(), unfinished: "" };
    this.#streams.push(stream);
    return (text) => {
      const lines = (stream.unfinished + text).split("\n");
      stream.unfinished = (lines.pop() ?? "").slice(0, 2 * LONGEST_LINE);
      for (const line of lines) stream.parser.add(this.#relative(line));
    };
  }

  /** Ends the output. `paths` gives the tree's files, and is called only if something failed. */
  async failures(paths: () => Promise<readonly string[]>): Promise<FailureList> {
    const parsed = this.#streams.splice(0).flatMap(({ parser, unfinished }) => {
      parser.add(this.#relative(unfinished));
      return parser.end();
    });
    return parsed.length === 0 ? { failures: [] } : listFailures(parsed, await paths());
  }

  #relative(line: string): string {
    return line.slice(0, 2 * LONGEST_LINE).replace(this.#root, "");
  }
}

/** The first failures, each once. The more there are, the shorter are their messages. */
function listFailures(parsed: readonly ParsedFailure[], paths: readonly string[]): FailureList {
  const identity = ({ name, message, places, folder }: ParsedFailure): string =>
    JSON.stringify([name, tidy(message), places[0], folder]);
  const distinct = [...new Map(parsed.map((failure) => [identity(failure), failure])).values()];
  const { least, most, together } = MESSAGE_CHARS;
  const length = Math.max(least, Math.min(most, Math.floor(together / distinct.length)));
  const locate = locator(paths);
  const first = distinct.slice(0, MAX_FAILURES).map((failure) => ({
    name: clip(failure.name, LONGEST_NAME),
    message: clip(tidy(failure.message), length),
    ...locate(failure),
  }));
  const failures = fit(first, MAX_FAILURES_CHARS - 1);
  const omitted = distinct.length - failures.length;
  return { failures, ...(omitted > 0 && { failures_omitted: omitted }) };
}

/** Without empty lines, and without the indent of the first. */
function tidy(message: readonly string[]): string {
  const lines = message.map((line) => line.trimEnd()).filter(Boolean);
  const indent = new RegExp(`^\\s{0,${lines[0]?.search(/\S/) ?? 0}}`);
  return lines.map((line) => line.replace(indent, "")).join("\n");
}
