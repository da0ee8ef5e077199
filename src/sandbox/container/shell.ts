import { randomBytes } from "node:crypto";
import { shellCommand } from "../../base/shell.ts";
import { startChild, type Child } from "../../base/process/child.ts";
import { EnvironmentFailure } from "../failure.ts";
import { AnswerReader, type ScriptEnd } from "./answer-reader.ts";
import { clientCommand, inOneLine, type ContainerEngine } from "./engine.ts";
import { INPUT, SHELL_LOOP, SIGNALS, type Sharing } from "./shell-loop.ts";

const PING_MS = 3000;
/** Counted in pings, so that a pause of this process is not taken for silence at the other end. */
const MAX_UNANSWERED = 8;
/** No ping gets through while input is sent, so it goes in pieces. */
const PIECE_BYTES = 512 * 1024;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/**
 * One `exec` in a container, through which all scripts go. How a script ended is told inside the stream, under a
 * mark that is new each time: a client's exit code can be 0 for a failure, and 1 or 255 for a lost connection.
 */
export class Shell {
  /** Of its folder below `RUN`. */
  readonly name = randomBytes(6).toString("hex");
  readonly #engine: ContainerEngine;
  readonly #client: Child;
  readonly #pings: NodeJS.Timeout;
  readonly #ended = new AbortController();
  #reader: AnswerReader | undefined;
  #errors = "";
  /** Scripts take turns. */
  #lastRun: Promise<unknown> = Promise.resolve();
  #unanswered = 0;

  constructor(engine: ContainerEngine, container: string, sharing?: Sharing) {
    const exec = ["exec", "--interactive", container, "sh", "-c", SHELL_LOOP, "sh", this.name, sharing ?? ""];
    this.#engine = engine;
    this.#client = startChild(clientCommand(engine, exec));
    this.#pings = setInterval(() => this.#ping(), PING_MS);
    this.#client.stdout.on("data", (chunk: Buffer) => {
      this.#unanswered = 0;
      this.#reader?.read(chunk);
    });
    this.#client.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#unanswered = 0;
      this.#errors = (this.#errors + text).replace(/\n+/g, "\n").slice(-2000);
    });
    const closed = [this.#client.stdout, this.#client.stderr].map(
      (stream) => new Promise((resolve) => stream.once("close", resolve)),
    );
    void Promise.all(closed).then(() => this.#lose(inOneLine(this.#errors)));
  }

  get client(): Pick<Child, "id" | "stdout"> {
    return this.#client;
  }

  /** Fires, with the reason, once nothing more can be run. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  /** Runs a script of ours, which stops at its first error. It finds `input` in the file `INPUT`. */
  run(script: string, input?: Buffer): Promise<Buffer> {
    const result = this.#lastRun.then(() => this.#run(script, input));
    this.#lastRun = result.catch(() => undefined);
    return result;
  }

  async #run(script: string, input: Buffer = Buffer.alloc(0)): Promise<Buffer> {
    const pieces = `${INPUT}.pieces`;
    let sent = 0;
    for (; input.length - sent > PIECE_BYTES; sent += PIECE_BYTES) {
      await this.#run(
        `cat ${INPUT} ${sent === 0 ? ">" : ">>"}${pieces}`,
        input.subarray(sent, sent + PIECE_BYTES),
      );
    }
    const joining = sent === 0 ? "" : `cat ${INPUT} >>${pieces}; mv ${pieces} ${INPUT}`;
    const whole = `set -e; export LC_ALL=C; ${joining}\n${script}`;
    const chunks: Buffer[] = [];
    let bytes = 0;
    const { status } = await this.stream(whole, input.subarray(sent), (chunk) => {
      if ((bytes += chunk.length) <= MAX_OUTPUT_BYTES) chunks.push(chunk);
      else this.end(tooMuch());
    });
    if (status === 0) return Buffer.concat(chunks);
    throw new EnvironmentFailure(
      "infrastructure_failed",
      `Files could not be handled in the container (${inOneLine(this.#errors)}).`,
      "Check the engine's disk space and `container.memory_mb`. `patchgate doctor` checks the image.",
    );
  }

  /** Hands over the script's output as it comes. */
  stream(script: string, input: Buffer, onOutput: (chunk: Buffer) => void): Promise<ScriptEnd> {
    const line = shellCommand([script]).replaceAll("\n", `'"$pg_nl"'`);
    const request = (mark: string): Buffer =>
      Buffer.concat([Buffer.from(`run ${mark} ${input.length}\n${line}\n`), input]);
    return this.#ask(request, onOutput);
  }

  signal(name: keyof typeof SIGNALS): void {
    if (!this.ended.aborted) this.#client.stdin.write(`${SIGNALS[name]}\n`);
  }

  /** Leaves the container to wait for the next command. */
  async rest(): Promise<void> {
    await this.#ask((mark) => Buffer.from(`rest ${mark}\n`));
    this.#finish(new Error("The container rests."));
    this.#client.stdin.end();
  }

  /** Whatever is waiting for an answer gets `reason`. */
  end(reason: unknown = new Error("The container is closed.")): void {
    if (this.#finish(reason)) void this.#client.stop();
  }

  #finish(reason: unknown): boolean {
    if (this.ended.aborted) return false;
    clearInterval(this.#pings);
    this.#ended.abort(reason);
    return true;
  }

  #ask(request: (mark: string) => Buffer, onOutput?: (chunk: Buffer) => void): Promise<ScriptEnd> {
    return new Promise((resolve, reject) => {
      this.ended.throwIfAborted();
      const fail = (): void => reject(this.ended.reason as Error);
      this.ended.addEventListener("abort", fail);
      const mark = randomBytes(12).toString("hex");
      this.#errors = "";
      this.#reader = new AnswerReader(mark, onOutput, (ending) => {
        this.#reader = undefined;
        this.ended.removeEventListener("abort", fail);
        resolve(ending);
      });
      this.#client.stdin.write(request(mark));
    });
  }

  #ping(): void {
    if (this.#client.stdout.isPaused()) this.#unanswered = 0;
    if (this.#unanswered++ < MAX_UNANSWERED) this.signal("ping");
    else this.#lose(`no answer in ${(MAX_UNANSWERED * PING_MS) / 1000} s`);
  }

  #lose(cause: string): void {
    this.end(
      new EnvironmentFailure(
        "connection_lost",
        `The container has ended, or the connection to it was lost (${cause}).`,
        `Check that \`${this.#engine.label} info\` works, then start again.`,
      ),
    );
  }
}

function tooMuch(): EnvironmentFailure {
  return new EnvironmentFailure(
    "infrastructure_failed",
    `The files to bring back from the container exceed ${MAX_OUTPUT_BYTES / 1024 / 1024} MiB.`,
    "Have git ignore what is built.",
  );
}
