import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { errnoOf } from "../errors.ts";
import { replaceFile } from "../whole-files.ts";
import { redact } from "../secrets/scan.ts";
import { redactStream } from "../secrets/stream.ts";
import { gatheredText } from "./gathered-text.ts";
import { plainStream, plainText } from "./plain-text.ts";

export const LOG_HEAD_CHARS = 256 * 1024;
export const LOG_TAIL_CHARS = 768 * 1024;

const CUT_MARK = /^\n\[\.{3} (\d+) characters omitted \.{3}\]\n/;

/** Past its limit a log is rewritten whole, so this bounds the disk traffic of a program that prints without end. */
const REWRITE_INTERVAL_MS = 1000;

/**
 * Everything is made plain text and then redacted before it reaches the disk, so a colour code cannot hide a
 * secret. A disk that fails loses log text, never the run.
 */
export interface Log {
  /** Adds a complete message. Messages keep the order of the calls. */
  write(text: string): Promise<void>;
  /** Copies a program's output until the stream ends or is destroyed. `onText` sees what is logged. */
  follow(stream: Readable, onText?: (redacted: string) => void): Promise<void>;
  close(): Promise<void>;
}

/** Opens a log that keeps its head and its tail, and marks the cut between them. An existing log is continued. */
export function openLog(file: string, knownSecrets: readonly string[] = []): Log {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const bounded = new BoundedFile(file);
  let written = Promise.resolve();
  return {
    write: (text) =>
      (written = written.then(async () => bounded.append(await redact(plainText(text), knownSecrets)))),
    async follow(stream, onText) {
      for await (const text of redactStream(plainStream(gatheredText(stream)), knownSecrets)) {
        bounded.append(text);
        onText?.(text);
      }
    },
    async close() {
      await written;
      bounded.flush();
    },
  };
}

/** The log as it stands, which is at most about a million characters. Empty when there is none yet. */
export function readLog(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return "";
    throw error;
  }
}

class BoundedFile {
  readonly #file: string;
  #head = "";
  #tail = "";
  #omitted = 0;
  /** Set while the file lags behind the text in memory. */
  #rewrite: NodeJS.Timeout | undefined;

  constructor(file: string) {
    this.#file = file;
    const earlier = readLog(file);
    const rest = earlier.slice(LOG_HEAD_CHARS);
    this.#omitted = Number(CUT_MARK.exec(rest)?.[1] ?? 0);
    this.#remember(earlier.slice(0, LOG_HEAD_CHARS) + rest.replace(CUT_MARK, ""));
  }

  append(text: string): void {
    this.#remember(text);
    const fits = this.#omitted === 0 && this.#tail.length <= LOG_TAIL_CHARS;
    if (fits && this.#rewrite === undefined && this.#tryToAppend(text)) return;
    this.#rewrite ??= setTimeout(() => this.flush(), REWRITE_INTERVAL_MS).unref();
  }

  /** Replaces the file by a rename, so that a reader never sees half of it. */
  flush(): void {
    if (this.#rewrite === undefined) return;
    clearTimeout(this.#rewrite);
    this.#rewrite = undefined;
    this.#trim();
    const mark = this.#omitted > 0 ? `\n[... ${this.#omitted} characters omitted ...]\n` : "";
    try {
      replaceFile(this.#file, this.#head + mark + this.#tail);
    } catch {
      // A disk that fails loses log text, never the run.
    }
  }

  #tryToAppend(text: string): boolean {
    try {
      appendFileSync(this.#file, text, { mode: 0o600 });
      return true;
    } catch {
      return false;
    }
  }

  #remember(text: string): void {
    const room = LOG_HEAD_CHARS - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * LOG_TAIL_CHARS) this.#trim();
  }

  #trim(): void {
    this.#omitted += Math.max(0, this.#tail.length - LOG_TAIL_CHARS);
    this.#tail = this.#tail.slice(-LOG_TAIL_CHARS);
  }
}
