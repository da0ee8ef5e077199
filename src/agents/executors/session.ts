import { PassThrough, type Readable } from "node:stream";
import type { Assignment, HomePaths, Supervision } from "./assignment.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";
import { notStopped } from "./failure.ts";
import { AgentProcess } from "./process.ts";
import { Transcript } from "./transcript.ts";

/** Everything that is particular to one kind of agent. */
export interface Adapter {
  /** Entries at the worktree's top that the agent would obey or run, and has no switch to ignore. */
  setAside?: readonly string[];
  /** Settles when the turn is over. The caller holds it to its bounds, and stops the program afterwards. */
  run(session: Session): Promise<void>;
}

/** One turn of one agent, as its adapter sees it. */
export class Session {
  readonly executor: Executor;
  readonly assignment: Assignment;
  readonly scratch: string;
  readonly env: Record<string, string>;
  readonly ownSandboxFails: boolean;
  readonly transcript: Transcript;
  /** Set by the adapter while the agent can take an instruction. Rejects when it was not delivered. */
  steer: ((instruction: string) => Promise<void>) | undefined;
  /** Set by the adapter when the agent can be asked to end its turn. */
  cancel: (() => Promise<unknown>) | undefined;
  /** What the agent said of an error that it is retrying. Retrying is not activity. */
  trouble: string | undefined;
  /** Set by the adapter when the agent goes on working past its budget. A finished turn is never thrown away. */
  overspent = false;
  activeAt = performance.now();
  readonly #supervision: Supervision;
  readonly #processes: AgentProcess[] = [];
  #closed = false;

  constructor(executor: Executor, assignment: Assignment, supervision: Supervision) {
    this.executor = executor;
    this.assignment = assignment;
    this.scratch = supervision.scratch;
    this.env = supervision.env;
    this.ownSandboxFails = supervision.ownSandboxFails ?? false;
    this.#supervision = supervision;
    this.transcript = new Transcript(assignment.worktree, (line) => supervision.progress(line));
  }

  start(args: string[], env: Record<string, string> = {}, home?: HomePaths): AgentProcess {
    if (this.#closed) throw new Error("The turn is over.");
    const started = new AgentProcess(this.executor, this.#supervision, {
      args,
      env,
      home,
      cwd: this.assignment.worktree,
    });
    this.#processes.push(started);
    return started;
  }

  active(): void {
    this.activeAt = performance.now();
    this.trouble = undefined;
  }

  /** The prompt, after the briefing unless the agent remembers that itself. */
  prompt({ resumed }: { resumed: boolean }): string {
    const { briefing, prompt } = this.assignment;
    return resumed || briefing === undefined ? prompt : `${briefing}\n\n${prompt}`;
  }

  /** Takes the cost of the whole thread, and keeps this turn's part. */
  charge(threadCostUsd: number): void {
    const { thread } = this.assignment;
    const earlier = thread && thread.id === this.transcript.threadId ? thread.costUsd : 0;
    const cost = threadCostUsd >= earlier ? threadCostUsd - earlier : threadCostUsd;
    this.transcript.usage.cost_usd = Number(cost.toFixed(6));
  }

  /** Copies a program's plain output to the log as it comes. */
  follow(output: Readable): void {
    const copy = output.pipe(new PassThrough(), { end: false });
    output.once("close", () => copy.end());
    this.#supervision.follow(copy);
  }

  /** Rejects when a program could not be confirmed gone, since it might still write to the worktree. */
  async close(): Promise<void> {
    this.#closed = true;
    const stopped = await Promise.all(this.#processes.map((started) => started.stop()));
    if (stopped.includes(false)) throw notStopped(this.executor);
  }
}
