/** The patterns that `{a,b}` alternatives stand for. It stops expanding once there are more than `limit`. */
export function expandBraces(patterns: readonly string[], limit = 1024): string[] {
  const expanded = patterns.flatMap((pattern) => {
    const [, before, choices, after] = /^(.*?)\{([^{}]*)\}(.*)$/.exec(pattern) ?? [];
    return choices === undefined
      ? [pattern]
      : choices.split(",").map((choice) => `${before}${choice}${after}`);
  });
  const isDone = expanded.length > limit || expanded.join() === patterns.join();
  return isDone ? expanded : expandBraces(expanded, limit);
}
