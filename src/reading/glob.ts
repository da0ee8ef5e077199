import ignore from "ignore";
import { PatchgateError } from "../base/errors.ts";
import { expandBraces } from "../base/glob.ts";

/** Matching backtracks, so its time grows with the power of the wildcards. */
const MAX_WILDCARDS = 5;
const MAX_ALTERNATIVES = 32;

/**
 * A test for a gitignore pattern, with `{a,b}` for alternatives and a leading `!` for the opposite.
 * Brackets are a class of characters, and also stand for themselves, as in `app/[id]/*.tsx`.
 */
export function globMatcher(glob: string): (path: string) => boolean {
  const isNegated = glob.startsWith("!");
  const patterns = expandBraces([glob.replace(/^!?(\.(?=\/))?/, "")], MAX_ALTERNATIVES);
  if (
    patterns.length > MAX_ALTERNATIVES ||
    patterns.some((one) => one.split(/\*+/).length > MAX_WILDCARDS + 1)
  ) {
    throw new PatchgateError(
      "LIMIT_EXCEEDED",
      `A glob can have ${MAX_WILDCARDS} wildcards and ${MAX_ALTERNATIVES} alternatives.`,
      "Use a simpler one, such as src/**/*.{ts,tsx}.",
    );
  }
  const literal = patterns.map((pattern) => pattern.replace(/(?<!\\)[[\]]|^#/g, "\\$&"));
  const rules = ignore({ allowRelativePaths: true }).add([...patterns, ...literal]);
  return (path) => rules.ignores(path) !== isNegated;
}
