import type { Database } from "../base/db/database.ts";
import { type ProcessId, isAlive } from "../base/process/identity.ts";
import { inputLine, type RunnerInput } from "./input.ts";
import { giveToResident } from "./resident.ts";
import { type Detached, type RunnerContext, spawnDetached } from "./spawn.ts";

// One run is usually followed by another, and code is several times slower the first time that it runs. So a runner that
// is free again waits for a while as the spare of the process that started it, whose variables it has.

const spares = new WeakMap<Database, { runner: Detached; forget: () => void }>();
const wantNoSpare = new WeakSet<Database>();
const SPARE_FOR_MS = 60_000;

/** Gives a command to the resident runner, and any other run to a detached process that has no other. */
export function startRunner(context: RunnerContext, input: RunnerInput): ProcessId {
  if (input.kind === "command") return giveToResident(context, input);
  const spare = takeSpare(context);
  const runner = spare && isAlive(spare.id) ? spare : spawnDetached(context);
  runner.input.write(inputLine(input));
  runner.onceFree(() => keepSpare(context, runner));
  return runner.id;
}

/** A runner also exits when its input ends, so it never waits for a process that has ended. */
function keepSpare(context: RunnerContext, runner: Detached): void {
  if (spares.has(context.db) || wantNoSpare.has(context.db)) return runner.kill();
  const dismiss = (): void => takeSpare(context)?.kill();
  const timer = setTimeout(dismiss, SPARE_FOR_MS).unref();
  process.on("exit", dismiss);
  spares.set(context.db, {
    runner,
    forget() {
      clearTimeout(timer);
      process.off("exit", dismiss);
    },
  });
}

function takeSpare({ db }: RunnerContext): Detached | undefined {
  const spare = spares.get(db);
  spares.delete(db);
  spare?.forget();
  return spare?.runner;
}

/** For a process that expects no further calls. */
export function keepNoSpare(context: RunnerContext): void {
  wantNoSpare.add(context.db);
  takeSpare(context)?.kill();
}
