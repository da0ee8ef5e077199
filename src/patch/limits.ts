import { PatchgateError } from "../base/errors.ts";
import { MAX_PATCH_BYTES, MAX_PATCH_FILES } from "../base/limits.ts";

export function limitFileCount(count: number): void {
  if (count <= MAX_PATCH_FILES) return;
  throw new PatchgateError(
    "LIMIT_EXCEEDED",
    `The change touches ${count} files, and the limit is ${MAX_PATCH_FILES}.`,
    "Split it into smaller proposals, and leave generated files out.",
    { limit: "patch_files", max: MAX_PATCH_FILES, actual: count },
  );
}

/** Steps may pass a file through a few places, so they get a few times the files that a change may touch. */
export function limitStepWork(filesNamed: number): void {
  if (filesNamed > 4 * MAX_PATCH_FILES) limitFileCount(filesNamed);
}

export function limitSize(bytes: number): void {
  if (bytes <= MAX_PATCH_BYTES) return;
  throw new PatchgateError(
    "LIMIT_EXCEEDED",
    `The change comes to ${bytes} bytes, and the limit is ${MAX_PATCH_BYTES / 2 ** 20} MiB.`,
    "Split it into smaller proposals, and leave generated files out.",
    { limit: "patch_bytes", max: MAX_PATCH_BYTES, actual: bytes },
  );
}

/** Each edit or section works on the result of the last, so it costs a pass over its file. These bound the bytes passed. */
const MAX_PASSED_BYTES = { edits: 2 ** 32, sections: 2 ** 26 };

export function limitPasses(path: string, kind: "edits" | "sections", count: number, bytes: number): void {
  const max = Math.max(8, Math.floor(MAX_PASSED_BYTES[kind] / bytes));
  if (count <= max) return;
  throw new PatchgateError(
    "LIMIT_EXCEEDED",
    `"${path}" has ${count} ${kind}, and the limit for a file of ${bytes} bytes is ${max}.`,
    "Send a diff with one header for this file and all of its hunks below it.",
    { limit: `${kind}_per_file`, max, actual: count },
  );
}
