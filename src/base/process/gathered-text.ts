import { finished, type Readable } from "node:stream";

const GATHER_MS = 50;
const ENOUGH_CHARS = 32 * 1024;

/**
 * A program's output in few pieces, the last of them at once. Programs print line by line, and to handle each line by
 * itself takes processor time that they need. A stream that breaks off has ended, and what it gave so far still counts.
 */
export async function* gatheredText(stream: Readable): AsyncGenerator<string> {
  let held = "";
  let hasEnded = false;
  let timer: NodeJS.Timeout | undefined;
  let release = (): void => undefined;
  const nextRelease = (): Promise<void> => new Promise((resolve) => (release = resolve));
  let released = nextRelease();
  stream.setEncoding("utf8").on("data", (text: string) => {
    held += text;
    timer ??= setTimeout(() => release(), GATHER_MS);
    if (held.length < ENOUGH_CHARS) return;
    stream.pause();
    release();
  });
  finished(stream, { writable: false }, () => {
    hasEnded = true;
    release();
  });
  try {
    for (let isLast = false; !isLast;) {
      stream.resume();
      await released;
      clearTimeout(timer);
      const text = held;
      [held, isLast, timer, released] = ["", hasEnded, undefined, nextRelease()];
      if (text !== "") yield text;
    }
  } finally {
    stream.destroy();
  }
}
