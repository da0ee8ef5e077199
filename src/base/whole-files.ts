import { randomUUID } from "node:crypto";
import { linkSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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

/** Writes a file into a private folder that keeps only its newest `kept`. */
export function addToNewest(folder: string, name: string, content: string, kept: number): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  replaceFile(join(folder, name), content);
  const files = readdirSync(folder).map((each) => join(folder, each));
  const timeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  for (const old of files.toSorted((a, b) => timeOf(b) - timeOf(a)).slice(kept)) rmSync(old, { force: true });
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
