import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type * as z from "zod";
import { replaceFile } from "../../base/whole-files.ts";
import { readJson } from "../../worktree/files.ts";
import { entriesOf } from "../inspect.ts";

// What this machine remembers of the engine's containers and volumes. Losing any of it costs only time.

export function recordsFolder(stateDir: string, kind: "images" | "held" | "warm" | "snapshots"): string {
  return join(stateDir, "containers", kind);
}

export function recordName(subject: unknown): string {
  return `${hash("sha256", JSON.stringify(subject)).slice(0, 16)}.json`;
}

/** No reader sees half of it. */
export function writeContainerRecord(file: string, value: unknown): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, JSON.stringify(value));
}

export function readContainerRecords<T>(folder: string, schema: z.ZodType<T>): { file: string; record: T }[] {
  return entriesOf(folder).flatMap(({ name }) => {
    const file = join(folder, name);
    const record = name.endsWith(".json") ? readJson(file, schema) : undefined;
    return record === undefined ? [] : [{ file, record }];
  });
}
