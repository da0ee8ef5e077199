import { createInterface } from "node:readline/promises";
import { isatty } from "node:tty";
import picocolors from "picocolors";
import { visible } from "../base/visible.ts";

export const EXIT = { ok: 0, refused: 1, usage: 2, incomplete: 3 } as const;

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
const forced = FORCE_COLOR !== undefined && FORCE_COLOR !== "0";
const basic = picocolors.createColors(!NO_COLOR && (forced || (isatty(1) && TERM !== "dumb")));
const colors = { ...basic, whiteOnBlack: (text: string) => basic.bgBlack(basic.whiteBright(text)) };

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "whiteOnBlack";

export type Span = string | readonly [Style, string];

/** Every span passes through `visible`, so the only escape sequences that reach the terminal are our colours. */
function render(spans: readonly Span[]): string {
  return spans
    .map((span) => (typeof span === "string" ? visible(span) : colors[span[0]](visible(span[1]))))
    .join("");
}

export function print(...spans: Span[]): void {
  process.stdout.write(`${render(spans)}\n`);
}

/** Text that brings its own line ends. */
export function printPart(text: string): void {
  process.stdout.write(render([text]));
}

/** For progress, prompts and errors. They go to standard error, so a pipe does not get them. */
export function note(...spans: Span[]): void {
  process.stderr.write(`${render(spans)}\n`);
}

interface Progress extends Disposable {
  show: (message: string) => void;
}

const CLEAR_LINE = "\r\u001b[K";

/** On a terminal, one line that shows the current message and its seconds. Elsewhere, a line for each message. */
export function liveProgress(): Progress {
  const { isTTY, columns } = process.stderr;
  let current = { message: "", since: 0 };
  return {
    show(message) {
      const changed = message !== current.message;
      if (changed) current = { message, since: Date.now() };
      if (!isTTY) return changed ? note(`… ${message}`) : undefined;
      const text = `… ${message.replace(/\s+/g, " ").slice(0, Math.max(columns - 14, 20))}`;
      process.stderr.write(
        CLEAR_LINE + render([text, ["dim", ` ${Math.floor((Date.now() - current.since) / 1000)} s`]]),
      );
    },
    [Symbol.dispose]() {
      if (isTTY && current.message !== "") process.stderr.write(CLEAR_LINE);
    },
  };
}

export function isInteractive(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** The line that the user types, or an empty string at the end of input. */
export async function ask(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  try {
    const closed = new Promise<string>((resolve) => lines.once("close", () => resolve("")));
    return (await Promise.race([lines.question(visible(question)).catch(() => ""), closed])).trim();
  } finally {
    // A pipe's answer is not echoed, so nothing else ends the prompt's line.
    if (!process.stdin.isTTY) note();
    lines.close();
  }
}
