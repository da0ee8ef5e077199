interface Place {
  path?: string;
  line?: number;
  end_line?: number;
  side?: "old";
}

/** What a comment is about, in words that follow "on". */
export function placeOf({ path, line, end_line, side }: Place): string {
  if (path === undefined) return "the whole change";
  if (line === undefined) return path;
  return `${path}:${line}${end_line === undefined ? "" : `-${end_line}`}${side ? " before the change" : ""}`;
}
