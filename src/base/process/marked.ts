import { readdirSync, readFileSync } from "node:fs";
import { outputOf } from "./output.ts";

/** A process may start another just before it is killed. */
const MAX_ROUNDS = 5;

/** Kills every process that has this `NAME=value` among its variables. Not for Windows. */
export async function killMarked(variable: string): Promise<void> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const pids = process.platform === "linux" ? markedOnLinux(variable) : await markedByPs(variable);
    if (pids.length === 0) return;
    for (const pid of pids) attempt(() => process.kill(pid, "SIGKILL"));
  }
}

function markedOnLinux(variable: string): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter(
      (pid) => pid > 0 && attempt(() => readFileSync(`/proc/${pid}/environ`).includes(`${variable}\0`)),
    );
}

async function markedByPs(variable: string): Promise<number[]> {
  const table = await outputOf("/bin/ps", ["-xEww", "-o", "pid=,command="]).then(String, () => "");
  return table
    .split("\n")
    .flatMap((line) => (line.includes(` ${variable}`) ? [Number.parseInt(line, 10)] : []));
}

/** False if the process has ended, or is another user's. */
function attempt(action: () => boolean): boolean {
  try {
    return action();
  } catch {
    return false;
  }
}
