import parseDiff from "parse-diff";

export interface Line {
  kind: "add" | "del" | "normal";
  text: string;
  before?: number;
  after?: number;
  /** The file ends here, without a newline. */
  unterminated?: true;
  /** The line that replaces this one, or that this one replaces. */
  partner?: Line;
}

export interface DiffHunk {
  header: string;
  lines: Line[];
}

interface ParsedFile {
  hunks: DiffHunk[];
  /** Every line ends in CRLF, so no CR is shown. In a file that mixes endings, each one is. */
  crlf: boolean;
}

/** Reads one file's part of git's own diff. */
export function parseFile(patch: string): ParsedFile {
  const hunks = parseDiff(patch.replace(/\n$/, ""))
    .flatMap(({ chunks }) => chunks)
    .map(({ content, changes }) => ({ header: content, lines: linesOf(changes) }));
  const terminated = hunks.flatMap(({ lines }) => lines).filter((line) => !line.unterminated);
  const crlf = terminated.length > 0 && terminated.every(({ text }) => text.endsWith("\r"));
  if (crlf) for (const line of terminated) line.text = line.text.slice(0, -1);
  for (const hunk of hunks) {
    for (const [left, right] of sideBySide(hunk.lines)) {
      if (left && right && left !== right) [left.partner, right.partner] = [right, left];
    }
  }
  return { hunks, crlf };
}

function linesOf(changes: parseDiff.Change[]): Line[] {
  const lines: Line[] = [];
  for (const change of changes) {
    const text = change.content.slice(1);
    const last = lines.at(-1);
    if (last && change.content.startsWith("\\")) last.unterminated = true;
    else if (change.type === "normal")
      lines.push({ kind: "normal", text, before: change.ln1, after: change.ln2 });
    else if (change.type === "del") lines.push({ kind: "del", text, before: change.ln });
    else lines.push({ kind: "add", text, after: change.ln });
  }
  return lines;
}

type Pair = [before: Line | undefined, after: Line | undefined];

/** Sets each run of added lines beside the removed lines before it. */
export function sideBySide(lines: readonly Line[]): Pair[] {
  const pairs: Pair[] = [];
  let unpaired = 0;
  for (const line of lines) {
    if (line.kind === "del") pairs.push([line, undefined]);
    else if (line.kind === "normal") unpaired = pairs.push([line, line]);
    else (pairs[unpaired++] ??= [undefined, undefined])[1] = line;
  }
  return pairs;
}
