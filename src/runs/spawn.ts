import { spawn, type ChildProcessByStdio } from "node:child_process";
import { closeSync } from "node:fs";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";
import { DEBUGGING, openErrorLog } from "../base/debug.ts";
import { PatchgateError } from "../base/errors.ts";
import { identify, identityVariables, type ProcessId } from "../base/process/identity.ts";
import type { Context } from "../workspaces/context.ts";

/** A process of ours that outlives this one, and reads its work from `input`. */
export interface Detached {
  id: ProcessId;
  input: Writable;
  /** Called when the runner next says, on its standard output, that it could take another run. */
  onceFree(listener: () => void): void;
  /** Does nothing once the process has ended. */
  kill(): void;
}

/** What is needed to start a runner. */
export type RunnerContext = Pick<Context, "db" | "runnerPath" | "stateDir">;

/** Starts the runner's script. What it prints on standard error goes to the error log. */
export function spawnDetached({ runnerPath, stateDir }: RunnerContext, ...args: string[]): Detached {
  const log = openErrorLog(stateDir);
  const startedAt = Date.now();
  const child = spawn(
    process.execPath,
    [...(DEBUGGING ? ["--enable-source-maps"] : []), runnerPath, ...args],
    {
      cwd: stateDir,
      env: { ...process.env, ...identityVariables(startedAt) },
      detached: true,
      windowsHide: true,
      stdio: ["pipe", "pipe", log],
    },
  ) as ChildProcessByStdio<Socket, Socket, null>;
  closeSync(log);
  child.on("error", () => undefined).unref();
  const id = child.pid === undefined ? undefined : identify(child.pid, startedAt);
  if (id === undefined) {
    const hint = "Check the machine's memory and process limits, then try again.";
    throw new PatchgateError("INTERNAL_ERROR", `The runner process ${runnerPath} did not start.`, hint);
  }
  child.stdout.unref();
  return {
    id,
    input: child.stdin.on("error", () => undefined),
    onceFree: (listener) => void child.stdout.once("data", listener),
    kill: () => void child.kill("SIGKILL"),
  };
}
