import { isUtf8 } from "node:buffer";
import { splitPatch } from "../base/diff-sections.ts";
import { spellBytes } from "../base/utf8.ts";
import { openBlobs, type Blobs } from "../base/git/blobs.ts";
import type { GitTarget } from "../base/git/run.ts";
import { RedactedText } from "../base/secrets/redacted-text.ts";
import { redact } from "../base/secrets/scan.ts";
import { MAX_FILE_BYTES } from "./limits.ts";

interface RedactedDiff {
  text: string;
  isRedacted: boolean;
}

/** The blobs on the two sides of a file's diff. A side that has no file has no id. */
type BlobIds = [before: string | undefined, after: string | undefined];

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

/** Waiting for git takes longer than the scan, so several files are asked for together. */
const FILES_AT_ONCE = 16;

/** The latest result is kept, because each page of a long diff asks for it again. */
let latest: { patch: Buffer; redacted: RedactedDiff } | undefined;

/**
 * A proposal's diff, as a model may see it. The file's own secrets are masked. One that the proposal brings stays
 * in view, since whoever approves the change must see all that it adds.
 */
export async function redactPatch(store: GitTarget, patch: Buffer): Promise<RedactedDiff> {
  if (latest?.patch.equals(patch)) return latest.redacted;
  using blobs = openBlobs(store, MAX_FILE_BYTES);
  const sections = splitPatch(spellBytes(patch));
  const diffs: RedactedDiff[] = [];
  while (sections.length > 0) {
    const batch = sections.splice(0, FILES_AT_ONCE);
    diffs.push(...(await Promise.all(batch.map((section) => redactSection(blobs, section)))));
  }
  const text = diffs.map((diff) => diff.text).join("");
  latest = { patch, redacted: { text, isRedacted: diffs.some((diff) => diff.isRedacted) } };
  return latest.redacted;
}

function redactSection(blobs: Blobs, section: string): Promise<RedactedDiff> {
  const ids = /^index (\w+)\.\.(\w+)/m.exec(section)?.slice(1) ?? [];
  const [before, after] = ids.map((id) => (/^0+$/.test(id) ? undefined : id));
  return redactDiff(blobs, [before, after], section.split("\n").slice(0, -1), { showsAdded: true });
}

/**
 * One file's diff. Where the file holds a secret or is not UTF-8, the lines are taken from the redacted file instead.
 * A scan of the diff would not do: a hunk can show the middle of a key without its first line.
 */
export async function redactDiff(
  blobs: Blobs,
  ids: BlobIds,
  lines: readonly string[],
  { showsAdded = false } = {},
): Promise<RedactedDiff> {
  const text = joined(lines);
  if (!lines.some((line) => line.startsWith("@@ "))) return { text, isRedacted: false };
  const [old, current] = await Promise.all(ids.map((id) => contentOf(blobs, id)));
  if (!old || !current) {
    // A side is pruned, too large or a submodule, so the diff is all that can be scanned.
    const scanned = await redact(text);
    return { text: scanned, isRedacted: scanned !== text };
  }
  const [before, after] = [await RedactedText.of(old), await RedactedText.of(current)];
  const isExact = before.redacted.size + after.redacted.size === 0 && isUtf8(old) && isUtf8(current);
  return isExact ? { text, isRedacted: false } : rewrite(lines, before, after, showsAdded);
}

function rewrite(
  lines: readonly string[],
  before: RedactedText,
  after: RedactedText,
  showsAdded: boolean,
): RedactedDiff {
  let next: { old: number; new: number } | undefined;
  let isRedacted = false;
  const shown = lines.map((line) => {
    const [header, oldStart, newStart] = HUNK_HEADER.exec(line) ?? [];
    if (header) {
      next = { old: Number(oldStart), new: Number(newStart) };
      return header; // Git quotes an earlier line of the file after it.
    }
    if (line.startsWith("diff ")) next = undefined;
    if (!next || line.startsWith("\\")) return line;
    const sign = line.charAt(0);
    const oldLine = sign === "+" ? 0 : next.old++;
    const newLine = sign === "-" ? 0 : next.new++;
    if (showsAdded && sign === "+" && !(after.redacted.has(newLine) && before.isRevealedBy(line)))
      return line;
    isRedacted ||= before.redacted.has(oldLine) || after.redacted.has(newLine);
    return sign + (sign === "+" || after.redacted.has(newLine) ? after.line(newLine) : before.line(oldLine));
  });
  return { text: joined(shown), isRedacted };
}

async function contentOf(blobs: Blobs, id: string | undefined): Promise<Buffer | undefined> {
  return id === undefined ? Buffer.alloc(0) : (await blobs.read(id))?.content;
}

function joined(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
