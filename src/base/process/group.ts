import { spawnSync, type ChildProcess } from "node:child_process";
import { join } from "node:path";
import { errnoOf } from "../errors.ts";
import { pollUntil } from "../poll.ts";
import { identify, pidOf, predatesBoot, type ProcessId } from "./identity.ts";

const GRACE_MS = 2000;
const WINDOWS = process.platform === "win32";

/** A child of this process that leads a process group. */
type Leader = Pick<ChildProcess, "pid" | "exitCode" | "signalCode" | "kill">;

export function killGroup(leader: Leader, signal: NodeJS.Signals = "SIGKILL"): void {
  const { pid } = leader;
  if (pid === undefined) return;
  if (!WINDOWS) return signalGroup(pid, signal);
  // Until Node reports the exit, it holds the process open, and so no other can have its pid.
  if (hasEnded(leader)) return;
  const taskkill = join(process.env["SystemRoot"] ?? String.raw`C:\Windows`, "System32", "taskkill.exe");
  spawnSync(taskkill, ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
  // taskkill may be missing or forbidden. The leader itself can always be ended.
  leader.kill();
}

/** Asks a process group to end, then kills it. False when its leader still runs. */
export function stopGroup(leader: Leader): Promise<boolean> {
  return escalate(
    (signal) => killGroup(leader, signal),
    () => hasEnded(leader),
  );
}

function hasEnded({ pid, exitCode, signalCode }: Leader): boolean {
  return pid === undefined || exitCode !== null || signalCode !== null;
}

/** Ends the group of a process whose parent has died, unless its pid now belongs to another. */
export async function collectGroup(leader: ProcessId): Promise<boolean> {
  // Windows ended it with its parent, since Node keeps its children in a job object, and what it started in turn is
  // known by nothing but a pid. After a restart, the number may name the group of some daemon whose leader has ended.
  if (WINDOWS || predatesBoot(leader)) return true;
  const pid = pidOf(leader);
  const holder = identify(pid);
  if (holder !== undefined && holder !== leader) return true;
  return escalate(
    (signal) => signalGroup(pid, signal),
    () => identify(pid) === undefined,
  );
}

async function escalate(send: (signal: NodeJS.Signals) => void, isGone: () => boolean): Promise<boolean> {
  send("SIGTERM");
  await pollUntil(isGone, GRACE_MS);
  send("SIGKILL");
  return pollUntil(isGone, GRACE_MS);
}

function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch (error) {
    if (errnoOf(error) !== "ESRCH" && errnoOf(error) !== "EPERM") throw error;
  }
}
