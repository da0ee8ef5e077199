import ignore from "ignore";
import { expandBraces } from "../base/glob.ts";

/** Lets a call use pathspec magic, such as `:(glob)`. */
export const PATHSPEC_MAGIC = { GIT_LITERAL_PATHSPECS: "0" };

/** A name can also hold braces of its own, as `{{project}}` does. */
export function alternatives(globs: readonly string[]): string[] {
  return [...new Set([...globs, ...expandBraces(globs)])];
}

/** Each glob also names everything below the folders that it matches. */
export function globPathspecs(globs: readonly string[]): string[] {
  return alternatives(globs).flatMap((glob) => [`:(glob)${glob}`, `:(glob)${glob}/**`]);
}

/** A test for patterns in gitignore syntax, where a bare name matches at any depth. */
export function matcher(patterns: readonly string[]): (path: string) => boolean {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(alternatives(patterns));
  return (path) => rules.ignores(path);
}

/** The gitignore pattern that matches this path alone. */
export function literalPattern(path: string): string {
  return `/${path.replace(/[\\*?[\] ]/g, "\\$&").replaceAll("\n", "?")}`;
}

/** Git compares each pathspec with every entry of the index, so past this many a look at all files is quicker. */
const FEW_PATHS = 50;

/** Whether a git command is best limited to these paths. A name that was not UTF-8 cannot be an argument. */
export function areFew(paths: readonly string[]): boolean {
  return paths.length <= FEW_PATHS && !paths.some((path) => path.includes("\uFFFD"));
}
