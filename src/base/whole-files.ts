import { randomUUID } from "node:crypto";
import { linkSync, rmSync, writeFileSync } from "node:fs";
import { errnoOf } from "./errors.ts";
import { renameWhenFree } from "./open-files.ts";

/** Writes a private file in one step, so that no reader sees half of it. */
export function replaceFile(file: string, content: string): void {
  viaDraft(file, content, renameWhenFree);
}

/** The same for a file that must never be replaced. Of concurrent processes, the first wins. */
export function createFileOnce(file: string, content: string | Buffer): void {
  try {
    viaDraft(file, content, linkSync);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
  }
}

function viaDraft(file: string, content: string | Buffer, publish: (from: string, to: string) => void): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, content, { mode: 0o600 });
    publish(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
