import { expand } from "brace-expansion";

/**
 * The patterns that `{a,b}` alternatives stand for, and of each at most one more than `limit`. As in ripgrep and
 * unlike in a shell, `{a}` is one alternative.
 */
export function expandBraces(patterns: readonly string[], limit = 1024): string[] {
  return patterns.flatMap((pattern) =>
    pattern.includes("{") ? expand(pattern.replace(/\{([^{},]*)\}/g, "$1"), { max: limit + 1 }) : pattern,
  );
}
