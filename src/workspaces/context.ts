import type { Database } from "../base/db/database.ts";
import type { Config } from "./config-schema.ts";

/** What every workflow is given. Each call has its own. */
export interface Context {
  config: Config;
  db: Database;
  stateDir: string;
  /** The script that a detached runner process executes. */
  runnerPath: string;
  call: Call;
}

/** Who makes a call, as established by its interface, and the call's options. */
export interface Caller {
  /** Their name in the ledger. */
  client: string;
  /**
   * The channel through which the interface proved that a person makes this very call, outside a model's reach.
   * It counts as their approval. Without it, the principal is a model.
   */
  person?: string;
  /** The arguments come from a page, so a refusal of them names no operation and no type. */
  fillsInForms?: boolean;
  /** The id of the sign-in through which they call, at a public address. */
  signIn?: string;
  /** The caller's host can put a question to its user. */
  hasDialog?: boolean;
  /** Ends a wait early. It never stops a run or a write. */
  signal?: AbortSignal;
  /** A wait for which no time was given lasts until the work ends. */
  waitsToEnd?: boolean;
  /** The time, by `performance.now()`, after which a write no longer waits for a person's answer. */
  answerBy?: number;
  /** The characters of JSON at which reading may stop. By default, results are whole. */
  room?: number;
  onProgress?(message: string): void;
  /** Given what the awaited task's log has gained. */
  onOutput?(text: string): void;
}

export interface Call extends Caller {
  /** Filled in as the call proceeds, for the ledger. */
  root?: string;
  taskId?: string;
  approvedBy?: string;
  /** The request whose approval the call has passed the gate with. */
  requestId?: string;
  /** What recovery did meanwhile. It is added to the answer. */
  recovered: string[];
}

export function roomOf({ call }: Context): number {
  return call.room ?? Infinity;
}
