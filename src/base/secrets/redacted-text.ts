import { countLineEnds } from "../text.ts";
import { spellBytes } from "../utf8.ts";
import { findSpans } from "./scan.ts";
import { maskSpans } from "./span.ts";

/**
 * The one route by which a file's text reaches a model. Secrets are masked in the whole file, so any line or part of
 * it is safe to show, even from the middle of a key. Bytes that are not UTF-8 are spelt out.
 */
export class RedactedText {
  readonly text: string;
  /** The numbers of the lines that differ from the file. */
  readonly redacted: ReadonlySet<number>;
  readonly lineCount: number;
  readonly #secrets: string[];
  #cursor = { line: 1, at: 0 };

  static async of(content: Buffer): Promise<RedactedText> {
    const raw = spellBytes(content);
    const spans = await findSpans(raw);
    const redacted = new Set<number>();
    let [line, position] = [1, 0];
    for (const { start, end } of spans) {
      const first = line + countLineEnds(raw.slice(position, start));
      line = first + countLineEnds(raw.slice(start, end));
      position = end;
      for (let masked = first; masked <= line; masked++) redacted.add(masked);
    }
    const secrets = spans.flatMap(({ start, end }) => raw.slice(start, end).split(/[\r\n]+/)).filter(Boolean);
    return new RedactedText(maskSpans(raw, spans), redacted, secrets);
  }

  private constructor(text: string, redacted: ReadonlySet<number>, secrets: string[]) {
    this.#secrets = secrets;
    this.text = text;
    this.redacted = redacted;
    this.lineCount = countLineEnds(text) + (text === "" || text.endsWith("\n") ? 0 : 1);
  }

  /** Whether a line from elsewhere repeats one of this file's secrets. */
  isRevealedBy(line: string): boolean {
    return this.#secrets.some((secret) => line.includes(secret));
  }

  /** Lines `first` to `last`, with their endings. */
  slice(first: number, last: number): string {
    return this.text.slice(this.#startOf(first), this.#startOf(last + 1));
  }

  /** One line, without its `\n`. */
  line(number: number): string {
    return this.slice(number, number).replace(/\n$/, "");
  }

  /** Walks from the line last asked for, so a file of a million lines needs no array of them. */
  #startOf(wanted: number): number {
    if (wanted > this.lineCount) return this.text.length;
    let { line, at } = this.#cursor;
    for (; line < wanted; line++) at = this.text.indexOf("\n", at) + 1;
    for (; line > wanted; line--) at = at < 2 ? 0 : this.text.lastIndexOf("\n", at - 2) + 1;
    this.#cursor = { line, at };
    return at;
  }
}
