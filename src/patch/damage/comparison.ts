import { firstWhere } from "../line-index.ts";

/** How far from an added line unchanged ones are looked for. It keeps the work for each added line constant. */
const NEARBY = 100;

/** How many lines stand between the same two unchanged ones, before and after the change. */
interface Gap {
  removed: number;
  added: number;
}

/**
 * A file before and after a change, compared by which lines each has. That takes linear time where a
 * diff does not, and is close enough to find damage. Lines are counted from 0, in the new file.
 */
export class LineComparison {
  readonly isNew: boolean;
  /** The lines with text that the old file does not have. */
  readonly added: number[];
  /** The first and the last line that is not blank. */
  readonly first: number;
  readonly last: number;
  readonly #before: string[];
  readonly #after: string[];
  readonly #known: Set<string>;
  readonly #had = new Map<RegExp, boolean>();
  #removed: Set<string> | undefined;
  #fences: number[] | undefined;
  #landmarks: [after: number, before: number][] | undefined;

  constructor(before: string, after: string) {
    this.isNew = before === "";
    [this.#before, this.#after] = [linesOf(before), linesOf(after)];
    this.#known = new Set(this.#before);
    this.added = [...this.#after.keys()].filter((at) => this.isAdded(at));
    this.first = this.#after.findIndex((line) => line.trim() !== "");
    this.last = this.#after.findLastIndex((line) => line.trim() !== "");
  }

  line(at: number): string {
    return this.#after[at] ?? "";
  }

  isAdded(at: number): boolean {
    return this.line(at) !== "" && !this.#known.has(this.line(at));
  }

  /** The first line from this one on that matches. */
  next(pattern: RegExp, from: number): number | undefined {
    for (let at = from; at < this.#after.length; at++) if (pattern.test(this.line(at))) return at;
    return undefined;
  }

  /** The line that opens the Markdown code block which this line is in. */
  openingFence(at: number): number | undefined {
    this.#fences ??= [...this.#after.keys()].filter((line) => /^\s*(```|~~~)/.test(this.line(line)));
    const above = firstWhere(this.#fences, (line) => line >= at);
    return above % 2 === 1 ? this.#fences[above - 1] : undefined;
  }

  /** Whether a line of the old file matches. */
  had(pattern: RegExp): boolean {
    const had = this.#had.get(pattern) ?? this.#before.some((line) => pattern.test(line));
    this.#had.set(pattern, had);
    return had;
  }

  /** Whether the text, indentation aside, was a line and is none now. */
  removes(text: string): boolean {
    if (!this.#removed) {
      const left = new Set(this.#after.map((line) => line.trim()));
      this.#removed = new Set(this.#before.map((line) => line.trim()).filter((line) => !left.has(line)));
    }
    return this.#removed.has(text.trim());
  }

  /** The size of the change that an added line is part of. */
  around(at: number): Gap {
    const landmarks = (this.#landmarks ??= this.#findLandmarks());
    const next = firstWhere(landmarks, ([after]) => after > at);
    let [from, oldFrom] = landmarks[next - 1] ?? [-1, -1];
    let [to, oldTo] = landmarks[next] ?? [this.#after.length, this.#before.length];
    // Lines that occur more than once, such as a closing brace, may be unchanged as well.
    if (at - from <= NEARBY)
      while (from + 1 < at && oldFrom + 1 < oldTo && this.#after[from + 1] === this.#before[oldFrom + 1])
        [from, oldFrom] = [from + 1, oldFrom + 1];
    if (to - at <= NEARBY)
      while (to - 1 > at && oldTo - 1 > oldFrom && this.#after[to - 1] === this.#before[oldTo - 1])
        [to, oldTo] = [to - 1, oldTo - 1];
    return { removed: Math.max(0, oldTo - oldFrom - 1), added: to - from - 1 };
  }

  /** The lines that occur once in each file. */
  #findLandmarks(): [number, number][] {
    const old = uniqueLines(this.#before);
    return [...uniqueLines(this.#after)].flatMap(([line, at]) => {
      const was = old.get(line);
      return was === undefined ? [] : [[at, was]];
    });
  }
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/^\uFEFF|\r?\n$/g, "").split(/\r?\n/);
}

/** Each line that occurs once, with its place, in order. */
function uniqueLines(lines: readonly string[]): Map<string, number> {
  const places = new Map<string, number>();
  const repeated = new Set<string>();
  for (const [at, line] of lines.entries()) {
    if (places.has(line)) repeated.add(line);
    else places.set(line, at);
  }
  for (const line of repeated) places.delete(line);
  return places;
}
