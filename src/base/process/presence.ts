import { closeSync, openSync } from "node:fs";
import { createServer } from "node:net";
import { errnoOf } from "../errors.ts";

// Node cannot read a Windows process's start time, and Windows reuses pids within minutes. So each of our processes
// keeps a named pipe open under its identity. The system removes the pipe when the process ends, however it ends.

function pipeOf(id: string): string {
  return String.raw`\\.\pipe\patchgate-${id}`;
}

export function showPresence(id: string): void {
  createServer((visitor) => visitor.destroy())
    .listen(pipeOf(id))
    .unref();
}

/** A pipe that is busy, or closed to this user, is there all the same. */
export function isPresent(id: string): boolean {
  try {
    closeSync(openSync(pipeOf(id), "r"));
    return true;
  } catch (error) {
    return errnoOf(error) !== "ENOENT";
  }
}
