import { debug } from "../base/debug.ts";
import type { Database } from "../base/db/database.ts";
import { type ProcessId, isAlive } from "../base/process/identity.ts";
import type { RunnerInput } from "./input.ts";
import { giveToResident } from "./resident.ts";
import { type Detached, type RunnerContext, spawnDetached } from "./spawn.ts";

/** One run is usually followed by another, so a runner that has loaded its code waits for a while after each. */
const spares = new WeakMap<Database, Detached>();
const wantNoSpare = new WeakSet<Database>();
const SPARE_AFTER_MS = 250;
const SPARE_FOR_MS = 60_000;

/** Gives a command to the resident runner, and any other run to a detached process that has done no other. */
export function startRunner(context: RunnerContext, input: RunnerInput): ProcessId {
  if (input.kind === "command") return giveToResident(context, input);
  const spare = spares.get(context.db);
  spares.delete(context.db);
  const runner = spare && isAlive(spare.id) ? spare : spawnDetached(context);
  runner.input.end(JSON.stringify(input));
  // The timer is not waited for, so a process that is about to end starts none.
  runner.onExit(() => setTimeout(keepSpare, SPARE_AFTER_MS, context).unref());
  return runner.id;
}

/** A runner whose input ends empty exits. So does a spare when this process ends, however it ends. */
function keepSpare(context: RunnerContext): void {
  if (spares.has(context.db) || wantNoSpare.has(context.db)) return;
  try {
    const spare = spawnDetached(context, "spare", context.stateDir);
    spares.set(context.db, spare);
    const dismiss = (): void => {
      if (spares.get(context.db) === spare) dismissSpare(context);
    };
    process.on("exit", dismiss);
    spare.onExit(() => process.off("exit", dismiss));
    setTimeout(dismiss, SPARE_FOR_MS).unref();
  } catch (error) {
    // The next run starts its own runner, and reports what prevents that.
    debug("No spare runner was started", error);
  }
}

/** For a process that expects no further calls. */
export function keepNoSpare(context: RunnerContext): void {
  wantNoSpare.add(context.db);
  dismissSpare(context);
}

/** Left to finish its warm-up, a spare would open the database after its server has gone, and make a removed one anew. */
function dismissSpare({ db }: RunnerContext): void {
  spares.get(db)?.kill();
  spares.delete(db);
}
