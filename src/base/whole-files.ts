import { randomUUID } from "node:crypto";
import { linkSync, rmSync, writeFileSync } from "node:fs";
import { errnoOf } from "./errors.ts";
import { renameWhenFree } from "./open-files.ts";

/** Writes a private file in one step, so that no reader sees half of it. */
export function replaceFile(file: string, content: string): void {
  viaTemporary(file, content, renameWhenFree);
}

/** The same for a file that must never be replaced. Of concurrent processes, the first wins. */
export function createFileOnce(file: string, content: string | Buffer): void {
  try {
    viaTemporary(file, content, linkSync);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
  }
}

function viaTemporary(
  file: string,
  content: string | Buffer,
  publish: (from: string, to: string) => void,
): void {
  const temporary = `${file}.${randomUUID()}`;
  try {
    writeFileSync(temporary, content, { mode: 0o600 });
    publish(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}
