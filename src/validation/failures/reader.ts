import { sep } from "node:path";
import { pathToFileURL } from "node:url";
import { fit } from "../../base/page.ts";
import { clip, escapeRegExp } from "../../base/text.ts";
import type { Failure, FailureList } from "../../base/schemas/failure.ts";
import type { ParsedFailure } from "./format.ts";
import { locator } from "./locate.ts";
import { LONGEST_LINE, type Parsed } from "./parser.ts";
import { joinParsed, StreamParser } from "./stream-parser.ts";

/** The most that a list of failures takes as JSON. */
export const MAX_FAILURES_CHARS = 6000;

const MAX_FAILURES = 30;
const LONGEST_NAME = 200;
const MESSAGE_CHARS = { least: 120, most: 800, together: 3600 };

/** Collects the failures and tests in a program's output as it is printed, in bounded memory, however long the output is. */
export class FailureReader {
  readonly #root: RegExp;
  readonly #streams: { parser: StreamParser; unfinished: string }[] = [];
  #parsed: Parsed | undefined;

  /** `roots` are the absolute paths at which the program sees the tree. */
  constructor(roots: readonly [string, ...string[]]) {
    const spellings = roots.flatMap((root) => [pathToFileURL(root).href, root, root.replaceAll(sep, "/")]);
    const literals = spellings.map(escapeRegExp);
    // In JSON, a path may follow an escaped tab or line break.
    this.#root = new RegExp(`(?<=^|[^\\w./-]|\\\\[tn])(?:${literals.join("|")})[/\\\\]`, "g");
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

  /** Ends the output. */
  end(): Parsed {
    return (this.#parsed ??= joinParsed(
      this.#streams.map(({ parser, unfinished }) => {
        parser.add(this.#relative(unfinished));
        return parser.read();
      }),
    ));
  }

  /** Ends the output. `paths` gives the tree's files, and is called only if something failed. */
  async failures(paths: () => Promise<readonly string[]>): Promise<FailureList> {
    const { failures } = this.end();
    return failures.length === 0 ? { failures: [] } : listFailures(placeFailures(failures, await paths()));
  }

  /** The text with each absolute path of the tree made relative. */
  relative(text: string): string {
    return text.replace(this.#root, "");
  }

  #relative(line: string): string {
    return this.relative(line.slice(0, 2 * LONGEST_LINE));
  }
}

/** Each failure once, with its place in the tree. */
export function placeFailures(parsed: readonly ParsedFailure[], paths: readonly string[]): Failure[] {
  const identity = ({ name, message, places, folder }: ParsedFailure): string =>
    JSON.stringify([name, tidy(message), places[0], folder]);
  const locate = locator(paths);
  return [...new Map(parsed.map((failure) => [identity(failure), failure])).values()].map((failure) => ({
    name: clip(failure.name, LONGEST_NAME),
    message: clip(tidy(failure.message), MESSAGE_CHARS.most),
    ...locate(failure),
  }));
}

/** The first failures. The more there are, the shorter are their messages. */
export function listFailures(all: readonly Failure[]): FailureList {
  const { least, most, together } = MESSAGE_CHARS;
  const length = Math.max(least, Math.min(most, Math.floor(together / all.length)));
  const first = all
    .slice(0, MAX_FAILURES)
    .map((failure) => ({ ...failure, message: clip(failure.message, length) }));
  const failures = fit(first, MAX_FAILURES_CHARS - 1);
  const omitted = all.length - failures.length;
  return { failures, ...(omitted > 0 && { failures_omitted: omitted }) };
}

/** Without empty lines, and without the indent of the first. */
function tidy(message: readonly string[]): string {
  const lines = message.map((line) => line.trimEnd()).filter(Boolean);
  const indent = new RegExp(`^\\s{0,${lines[0]?.search(/\S/) ?? 0}}`);
  return lines.map((line) => line.replace(indent, "")).join("\n");
}
