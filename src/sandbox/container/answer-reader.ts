/** How a script ended, and the note that it left. */
export interface ScriptEnd {
  status: number;
  note: string;
}

/** Parts a script's output from the line that ends it, however the stream is cut into chunks. */
export class AnswerReader {
  readonly #mark: Buffer;
  readonly #onOutput: ((chunk: Buffer) => void) | undefined;
  readonly #onEnd: (ending: ScriptEnd) => void;
  #held: Buffer = Buffer.alloc(0);

  constructor(
    mark: string,
    onOutput: ((chunk: Buffer) => void) | undefined,
    onEnd: (ending: ScriptEnd) => void,
  ) {
    this.#mark = Buffer.from(`\x01${mark} `);
    this.#onOutput = onOutput;
    this.#onEnd = onEnd;
  }

  read(chunk: Buffer): void {
    const data = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    const found = data.indexOf(this.#mark);
    const start = found < 0 ? this.#possibleStart(data) : found;
    if (start > 0) this.#onOutput?.(data.subarray(0, start));
    this.#held = data.subarray(start);
    const end = this.#held.indexOf("\n");
    if (found < 0 || end < 0) return;
    const [status, ...note] = this.#held.toString("utf8", this.#mark.length, end).split(" ");
    this.#onEnd({ status: Number(status), note: note.join(" ") });
  }

  /** Only what could yet become the mark is held back, so that a log is live. */
  #possibleStart(data: Buffer): number {
    const start = data.lastIndexOf(1);
    const rest = data.subarray(start);
    return start >= 0 && rest.equals(this.#mark.subarray(0, rest.length)) ? start : data.length;
  }
}
