import { descendants, parseXml } from "../../results/xml.ts";

export interface LineHit {
  /** As the tool spells it. */
  file: string;
  line: number;
  ran: boolean;
}

export function readLcov(text: string): LineHit[] {
  let file = "";
  return text.split(/\r?\n/).flatMap((row) => {
    if (row.startsWith("SF:")) file = row.slice("SF:".length);
    const [, line, count] = /^DA:(\d+),(\d+)/.exec(row) ?? [];
    return line === undefined ? [] : { file, line: Number(line), ran: Number(count) > 0 };
  });
}

export function readCobertura(text: string): LineHit[] {
  return descendants(parseXml(text), "class").flatMap((element) =>
    descendants(element, "line").map(({ attributes }) => ({
      file: element.attributes["filename"] ?? "",
      line: Number(attributes["number"]),
      ran: Number(attributes["hits"]) > 0,
    })),
  );
}

/**
 * Go counts blocks, from one column to another. A line belongs to a block only if a word of it lies inside, so the
 * condition of an `if` or a `case` is not blamed for its body. `linesOf` gives the source of the files that are wanted.
 */
export function readGoProfile(
  text: string,
  linesOf: (file: string) => readonly string[] | undefined,
): LineHit[] {
  return text.split(/\r?\n/).flatMap((row) => {
    const [, file = "", ...numbers] = /^(.+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$/.exec(row) ?? [];
    const [first = 0, from = 0, last = 0, to = 0, count = 0] = numbers.map(Number);
    return (linesOf(file) ?? []).slice(first - 1, last).flatMap((source, index) => {
      const line = first + index;
      const inside = Buffer.from(source).subarray(
        line === first ? from - 1 : 0,
        line === last ? to - 1 : undefined,
      );
      return /^[^\w"/]*[\w"]/.test(inside.toString()) ? { file, line, ran: count > 0 } : [];
    });
  });
}
