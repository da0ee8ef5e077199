import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { errnoOf } from "../errors.ts";
import { isPresent, showPresence } from "./presence.ts";

/** `<pid>@<start time>`. The start time keeps a reused pid from passing for the process that had it. */
export type ProcessId = string;

const WINDOWS = process.platform === "win32";
/** Windows does not tell a start time, so whoever starts one of our processes tells it in this variable. */
const STARTED_AT = "PATCHGATE_STARTED_AT";
/** For this long, a Windows process may still be loading, and so not show its presence yet. */
const STARTUP_MS = 60_000;

let own: ProcessId | undefined;

// Others may ask after a runner before it has any work.
if (WINDOWS && process.env[STARTED_AT]) currentProcess();

export function pidOf(id: ProcessId): number {
  return Number.parseInt(id, 10);
}

/** The identity of a running process, or undefined when it has ended. On Windows, it must have just started. */
export function identify(pid: number, startedAt = Date.now()): ProcessId | undefined {
  const started = startTime(pid, startedAt);
  return started === undefined ? undefined : `${pid}@${started}`;
}

/** The variables with which a process of ours finds that its identity is `identify(pid, startedAt)`. */
export function identityVariables(startedAt: number): Record<string, string> {
  return WINDOWS ? { [STARTED_AT]: String(startedAt) } : {};
}

export function currentProcess(): ProcessId {
  if (own !== undefined) return own;
  own = identify(process.pid, Number(process.env[STARTED_AT] ?? Date.now())) ?? `${process.pid}@`;
  delete process.env[STARTED_AT];
  if (WINDOWS) showPresence(own);
  return own;
}

/**
 * A stopped process is alive. A zombie is not. On Windows, another program counts as ended after its first minute:
 * it cannot outlive the process of ours that started it, so it is enough to ask after that one.
 */
export function isAlive(id: ProcessId): boolean {
  const pid = pidOf(id);
  if (!WINDOWS) return identify(pid) === id;
  const age = Date.now() - Number(id.slice(id.indexOf("@") + 1));
  return identify(pid) !== undefined && (Math.abs(age) < STARTUP_MS || isPresent(id));
}

/** Whether the process ran before the machine last started. Only Linux can tell. */
export function predatesBoot(id: ProcessId): boolean {
  return process.platform === "linux" && !id.includes(`@${linuxBoot()}-`);
}

function linuxBoot(): string {
  return readFileSync("/proc/sys/kernel/random/boot_id", "latin1").slice(0, 8);
}

function startTime(pid: number, told: number): string | undefined {
  try {
    if (process.platform === "linux") return linuxStartTime(pid);
    if (!WINDOWS) return psStartTime(pid);
    process.kill(pid, 0);
    return String(told);
  } catch (error) {
    if (errnoOf(error) === "EPERM") return "";
    // Any other failure, such as a lack of file descriptors, is no proof of death.
    if (isGone(error)) return undefined;
    throw error;
  }
}

function isGone(error: unknown): boolean {
  const psFoundNothing = error instanceof Error && "status" in error && error.status === 1;
  return psFoundNothing || errnoOf(error) === "ENOENT" || errnoOf(error) === "ESRCH";
}

function linuxStartTime(pid: number): string | undefined {
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  // The command name may hold spaces and brackets, so fields are counted from its end: see proc_pid_stat(5).
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (fields[0] === "Z" || fields[0] === "X") return undefined;
  return `${linuxBoot()}-${fields[19]}`;
}

function psStartTime(pid: number): string | undefined {
  const line = execFileSync("/bin/ps", ["-o", "state=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
  }).trim();
  return line.startsWith("Z") ? undefined : line.replace(/^\S+\s+/, "");
}
