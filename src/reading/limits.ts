import { jsonLength } from "../base/page.ts";

/** A file is scanned for secrets as a whole, so none larger than this is read, searched or diffed. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;

export const DEADLINE_MS = 20_000;

/** A result is built in memory, so this bounds it however much room the caller has. */
const MAX_READ_CHARS = 64 * 1024 * 1024;

/** The characters of JSON that a result has left once `fields` are in it. */
export function roomLeft(room: number, fields: object = {}): number {
  return Math.min(room, MAX_READ_CHARS) - jsonLength(fields);
}

export function mebibytes(bytes: number): string {
  return `${Number((bytes / 1024 / 1024).toFixed(1))} MiB`;
}
