import { mkdirSync, openSync, statSync, truncateSync } from "node:fs";
import { join, dirname } from "node:path";
import { inspect } from "node:util";

export const DEBUGGING = !["", "0", undefined].includes(process.env["PATCHGATE_DEBUG"]);

const MAX_ERROR_LOG_BYTES = 1024 * 1024;

/** With PATCHGATE_DEBUG, writes a line to standard error. */
export function debug(message: string, error?: unknown): void {
  if (DEBUGGING) process.stderr.write(debugEntry(message, error));
}

/** A dated line, followed by the error's stack and causes. */
export function debugEntry(message: string, error?: unknown): string {
  const trace = error === undefined ? "" : `${inspect(error, { depth: 4 })}\n`;
  return `${new Date().toISOString()} patchgate[${process.pid}] ${message}\n${trace}`;
}

/** Holds the stacks of unforeseen failures, and whatever a runner prints. */
export function errorLogFile(stateDir: string): string {
  return join(stateDir, "errors.log");
}

/** Opens that log for appending. One that has grown past its limit starts anew. */
export function openErrorLog(stateDir: string): number {
  const file = errorLogFile(stateDir);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_ERROR_LOG_BYTES) truncateSync(file);
  return openSync(file, "a", 0o600);
}
