import { resolve } from "node:path";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import stripAnsi from "strip-ansi";
import { PatchgateError } from "../../base/errors.ts";
import type { Child, Exit } from "../../base/process/child.ts";
import type { HomePaths, Host } from "./assignment.ts";
import { withoutBatchFile } from "./batch-file.ts";
import { findProgram } from "./catalog.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";
import { badProtocol, crashed, notInstalled, unanswered } from "./failure.ts";

const STDERR_TAIL_CHARS = 4000;
const MAX_EVENT_CHARS = 32 * 1024 * 1024;
const GRACE_MS = 2000;

/** Linux takes 128 KiB in one argument, and Windows 32,767 characters in a whole command line. */
const MAX_ARGUMENT_BYTES = process.platform === "win32" ? 30_000 : 128_000;

interface Start {
  /** They follow the executor's own `argv`. */
  args: string[];
  cwd: string;
  env?: Record<string, string>;
  home?: HomePaths;
}

/** An agent's running program. */
export class AgentProcess {
  readonly child: Child;
  readonly #executor: Executor;
  #stderr = "";

  constructor(executor: Executor, host: Host, start: Start) {
    const program = findProgram(executor);
    if (program === undefined) throw notInstalled(executor);
    // The owner's `command` has placeholders in its own arguments, so its adapter passes them all.
    const leading = executor.type === "command" ? [] : executor.argv.slice(1);
    const argv = withoutBatchFile(executor, [resolve(program), ...leading, ...start.args]);
    checkLength(executor, argv);
    const temp = { TMPDIR: host.scratch, TEMP: host.scratch, TMP: host.scratch };
    this.#executor = executor;
    this.child = host.launch(
      { argv, cwd: start.cwd, env: { ...temp, ...host.env, ...start.env } },
      start.home ?? { readable: [], writable: [] },
    );
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL_CHARS);
    });
  }

  send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** Each line of output that is JSON, until the output ends. Banners and warnings are passed over. */
  async *events(): AsyncGenerator {
    let line = "";
    for await (const chunk of this.child.stdout.setEncoding("utf8") as AsyncIterable<string>) {
      const pieces = chunk.split("\n");
      const rest = pieces.pop() ?? "";
      for (const piece of pieces) {
        const event = parseJson(line + piece);
        line = "";
        if (event !== undefined) yield event;
      }
      line += rest;
      if (line.length > MAX_EVENT_CHARS) throw badProtocol(this.#executor, "an event is longer than 32 MiB.");
    }
  }

  /** Waits for the answer to a short request, and fails at its deadline. */
  async answer<T>(method: string, request: Promise<T>): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      const deadline = this.#executor.rpc_timeout_seconds * 1000;
      timer = setTimeout(() => reject(unanswered(this.#executor, method)), deadline);
    });
    return Promise.race([request, late]).finally(() => clearTimeout(timer));
  }

  /** Waits for the end, and for the output, unless something that the program left behind holds that open. */
  async ended(): Promise<Exit> {
    const exit = await this.child.exit;
    await withinGrace(Promise.all([finished(this.child.stdout), finished(this.child.stderr)]));
    return exit;
  }

  /** The error for a program that ended before its turn did. */
  async crash(): Promise<PatchgateError> {
    return crashed(this.#executor, await this.ended(), stripAnsi(this.#stderr).trim());
  }

  /** Closes its input first, on which an agent ends its commands and saves its thread. */
  async stop(): Promise<boolean> {
    if (!this.child.stdin.writableEnded) {
      this.child.stdin.end();
      await withinGrace(this.child.exit);
    }
    const stopped = await this.child.stop();
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    return stopped;
  }
}

/** Waits for `work` for a short grace period at most, and ignores its failure. */
export async function withinGrace(work: Promise<unknown> | undefined): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, sleep(GRACE_MS, undefined, { signal: done.signal })]).catch(() => undefined);
  done.abort();
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function checkLength({ name }: Executor, argv: string[]): void {
  if (argv.every((argument) => Buffer.byteLength(argument) <= MAX_ARGUMENT_BYTES)) return;
  throw new PatchgateError(
    "LIMIT_EXCEEDED",
    `The executor ${name} takes its prompt as an argument, which cannot be longer than ${MAX_ARGUMENT_BYTES} bytes.`,
    "Shorten the request, or choose an executor that reads its prompt from stdin.",
    { executor: name },
  );
}
