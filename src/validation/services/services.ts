import { finished } from "node:stream/promises";
import { pollUntil } from "../../base/poll.ts";
import type { Service } from "../../base/schemas/profile.ts";
import { incomplete, type Outcome } from "../../base/schemas/report.ts";
import { redact } from "../../base/secrets/scan.ts";
import type { Program } from "../../sandbox/environment.ts";
import { ABORTED } from "../explain.ts";
import type { StepContext, TimeLimit } from "../run-step.ts";
import { probeCommand } from "./probes.ts";

type Means = Pick<StepContext, "instance" | "network" | "signal" | "onChild"> & {
  secrets: readonly string[];
};

interface Watched {
  program: Program;
  output: string;
  end?: Awaited<Program["exit"]>;
}

const KEPT_OUTPUT_CHARS = 8000;
const SHOWN_OUTPUT_CHARS = 900;
const DRAIN_MS = 500;

/** The services of one sandbox. A service that is not there says nothing of the tree, so it never gives a FAIL. */
export class Services implements AsyncDisposable {
  readonly #all: readonly Service[];
  readonly #means: Means;
  readonly #running = new Map<Service, Watched>();
  readonly #probes: Watched[] = [];

  constructor(all: readonly Service[], means: Means) {
    this.#all = all;
    this.#means = means;
  }

  /** Passes once each answers on its port. */
  async start(limit: TimeLimit): Promise<Outcome> {
    const { signal, instance } = this.#means;
    if (this.#all.length === 0) return { status: "PASS" };
    const deadline = performance.now() + limit.ms;
    const probe = async (mode: "look" | "wait"): Promise<Service[]> => {
      const watched = await this.#watch(probeCommand(mode, this.#all, instance.inContainer));
      this.#probes.push(watched);
      const hasEnded = (): boolean => [watched, ...this.#running.values()].some(({ end }) => end);
      await pollUntil(hasEnded, deadline - performance.now(), signal);
      return this.#all.filter(({ port }) => watched.output.split(/\r?\n/).includes(String(port)));
    };

    // Otherwise the checks could pass against, and write to, a database of the owner's.
    const [taken] = await probe("look");
    if (taken) {
      return incomplete(
        "preflight_failed",
        `Service ${JSON.stringify(taken.name)} was not started, because something else answers on port ${taken.port}. Stop that, or give the service another port.`,
      );
    }
    for (const service of this.#all) this.#running.set(service, await this.#watch(service.argv));
    const ready = await probe("wait");
    if (signal.aborted) return ABORTED;
    const silent = this.#all.find((service) => !ready.includes(service));
    const ended = await this.failure();
    if (ended || !silent) return ended ?? { status: "PASS" };
    return incomplete(
      "timeout",
      `Service ${JSON.stringify(silent.name)} did not answer on port ${silent.port} within ${Math.ceil(limit.ms / 1000)} s. Check its \`port\`, or raise \`${limit.key}\`.${await this.#lastWords(silent)}`,
    );
  }

  /** If one has ended. */
  async failure(): Promise<Outcome | undefined> {
    for (const [service, { end }] of this.#running) {
      if (!end) continue;
      const subject = `Service ${JSON.stringify(service.name)}`;
      return incomplete(
        "spawn_error",
        `${subject} ${whyEnded(service, end)}${await this.#lastWords(service)}`,
      );
    }
    return undefined;
  }

  async #lastWords(service: Service): Promise<string> {
    const output = await redact(this.#running.get(service)?.output ?? "", this.#means.secrets);
    const words = output.trim().slice(-SHOWN_OUTPUT_CHARS).toWellFormed();
    return words && ` Its output ends: ${words}`;
  }

  async #watch(argv: readonly string[]): Promise<Watched> {
    const { instance, network, onChild } = this.#means;
    const program = await instance.start(argv, { network, isBeside: true });
    const watched: Watched = { program, output: "" };
    if (program.id !== undefined) onChild(program.id);
    const read = program.outputs.map((output) => {
      output.setEncoding("utf8").on("data", (text: string) => {
        watched.output = (watched.output + text).slice(-KEPT_OUTPUT_CHARS);
      });
      return output;
    });
    void program.exit.then(async (end) => {
      await Promise.allSettled(
        read.map((output) => finished(output, { signal: AbortSignal.timeout(DRAIN_MS) })),
      );
      watched.end = end;
    });
    return watched;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const all = [...this.#running.values(), ...this.#probes];
    await Promise.allSettled(all.filter(({ end }) => !end).map(({ program }) => program.stop()));
    for (const output of all.flatMap(({ program }) => program.outputs)) output.destroy();
  }
}

function whyEnded({ argv: [program] }: Service, end: NonNullable<Watched["end"]>): string {
  switch (end.kind) {
    case "spawn_error":
      return `did not start: ${JSON.stringify(program)} could not be run (${end.message}). Install it, or give its full path.`;
    case "exit":
      return `exited with ${end.code}.${end.code === 0 ? " A service must stay in the foreground." : ""}`;
    case "signal":
      return `was ended by ${end.signal}.`;
    default:
      return "has lost its sandbox.";
  }
}
