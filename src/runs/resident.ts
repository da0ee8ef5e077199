import { closeSync, existsSync, mkdirSync, openSync, rmSync, statSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import * as z from "zod";
import { digester } from "../base/digest.ts";
import { pollUntil } from "../base/poll.ts";
import { replaceFile } from "../base/whole-files.ts";
import { unfinishedRuns } from "../base/db/runs.ts";
import { repositoryHome } from "../base/git/private-store.ts";
import { isAlive, type ProcessId } from "../base/process/identity.ts";
import { readJson } from "../worktree/files.ts";
import type { RunnerInput } from "./input.ts";
import { spawnDetached, type RunnerContext } from "./spawn.ts";

// The commands of a repository all run in one resident runner, whichever server or terminal starts them. A file names
// it. That file is read and written only inside a transaction, so no run is given to a resident that is ending.

/** The variables are the caller's, from which the command's are chosen. */
export interface Delivery extends RunnerInput {
  env: NodeJS.ProcessEnv;
}

const noteSchema = z.object({ id: z.string(), program: z.string() });

/** A new resident listens once it has loaded its code. */
export const DELIVERY_MS = 60_000;

export function residentFile(stateDir: string, root: string): string {
  return join(repositoryHome(stateDir, root), "resident.json");
}

export function residentIn(file: string): z.infer<typeof noteSchema> | undefined {
  return readJson(file, noteSchema);
}

/** Gives a command to the repository's resident, which is started if need be. Call it inside the run's transaction. */
export function giveToResident(context: RunnerContext, input: RunnerInput): ProcessId {
  const { stateDir, runnerPath } = context;
  const { root } = input.workspace;
  const file = residentFile(stateDir, root);
  // After an upgrade, the old resident finishes its commands and ends.
  const program = `${runnerPath} ${statSync(runnerPath).mtimeMs}`;
  const noted = residentIn(file);
  let id = noted?.program === program && isAlive(noted.id) ? noted.id : undefined;
  if (id === undefined) {
    const started = spawnDetached(context, "resident", stateDir, root);
    started.input.end();
    id = started.id;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    replaceFile(file, JSON.stringify({ id, program }));
    if (noted && !isAlive(noted.id)) removeSocket(stateDir, noted.id);
  }
  void deliver(stateDir, id, JSON.stringify({ ...input, env: process.env } satisfies Delivery));
  return id;
}

/** A run that never arrives is ended by the resident, or by whoever finds that the resident has died. */
function deliver(stateDir: string, id: ProcessId, message: string): Promise<boolean> {
  const attempt = (): Promise<boolean> =>
    new Promise((resolve) => {
      using socket = socketOf(stateDir, id);
      connect(socket.path)
        .on("error", () => resolve(!isAlive(id)))
        .end(message, () => resolve(true));
    });
  return pollUntil(() => !existsSync(stateDir) || attempt(), DELIVERY_MS);
}

/** Where a resident listens. A message counts only if it names a run that waits there, whose id only the owner can read. */
export function socketOf(stateDir: string, id: ProcessId): { path: string } & Disposable {
  const name = `patchgate-${digester(stateDir)(["resident", id])}`;
  const kept = { [Symbol.dispose]: () => undefined };
  if (process.platform === "win32") return { path: `\\\\.\\pipe\\${name}`, ...kept };
  // TMPDIR would not do: an MCP host often starts its server without the one that a terminal has.
  if (process.platform !== "linux") return { path: join("/tmp", name), ...kept };
  // A socket's path may have 107 bytes, and the state directory's may be longer.
  const folder = openSync(stateDir, "r");
  return { path: `/proc/self/fd/${folder}/${name}`, [Symbol.dispose]: () => closeSync(folder) };
}

export function removeSocket(stateDir: string, id: ProcessId): void {
  if (process.platform === "win32" || !existsSync(stateDir)) return;
  using socket = socketOf(stateDir, id);
  rmSync(socket.path, { force: true });
}

/** Ends the repository's resident, with its sandboxes, unless a command runs in it. */
export async function dismissResident(
  { db, stateDir }: Omit<RunnerContext, "runnerPath">,
  root: string,
): Promise<void> {
  const file = residentFile(stateDir, root);
  const id = db.transaction(() => {
    const noted = residentIn(file)?.id;
    if (noted === undefined || unfinishedRuns(db).some(({ runner }) => runner === noted)) return undefined;
    rmSync(file);
    return noted;
  });
  if (id !== undefined) await pollUntil(() => !isAlive(id), DELIVERY_MS / 4);
}
