import { PassThrough } from "node:stream";
import { startGit, type GitOptions, type GitTarget } from "./run.ts";

export interface RecordOptions extends GitOptions {
  separator: "\0" | "\n";
  /** What lies past this in one record is dropped. */
  maxBytes?: number;
  /** Told what git printed on stderr, if it succeeded all the same. */
  onWarning?(stderr: string): void;
}

/** Git's output, a record at a time and no faster than it is used. Leaving the loop ends git. */
export async function* gitRecords(
  target: GitTarget,
  args: readonly string[],
  options: RecordOptions,
): AsyncGenerator<string> {
  const git = startGit(target, args, options);
  git.stdin.end(options.input);
  // Once git has ended, Node drains what is unread of its output. A pipe keeps that for us.
  const output = git.stdout.pipe(new PassThrough());
  git.stdout.once("close", () => output.end());
  try {
    yield* splitRecords(output, options.separator, options.maxBytes);
    const { stderr } = await git.ended;
    options.signal?.throwIfAborted();
    if (stderr) options.onWarning?.(stderr);
  } finally {
    git.process.kill();
    git.stdout.destroy();
  }
}

/** Bytes after the last separator are no record: they are what a killed process left unfinished. */
export async function* splitRecords(
  chunks: AsyncIterable<Buffer>,
  separator: string,
  maxBytes = Infinity,
): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let kept = 0;
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length;) {
      const found = chunk.indexOf(separator, start);
      const end = found < 0 ? chunk.length : found;
      const part = chunk.subarray(start, Math.min(end, start + maxBytes - kept));
      if (part.length > 0) parts.push(part);
      kept += part.length;
      start = end + 1;
      if (found < 0) break;
      yield Buffer.concat(parts).toString();
      [parts, kept] = [[], 0];
    }
  }
}
