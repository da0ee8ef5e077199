import { bounded, jsonLength, pageOf, pastTheEnd } from "../base/page.ts";
import type { Change } from "../base/tree.ts";
import { openBlobs } from "../base/git/blobs.ts";
import { listChanges, type TreeComparison } from "../base/git/diff.ts";
import { streamPatches } from "../base/git/patches.ts";
import type { PathRules } from "../patch/path-rules.ts";
import { MAX_FILE_BYTES } from "./limits.ts";
import { redactDiff } from "./redacted-diff.ts";
import type { DiffPage } from "./results.ts";
import { REDACTION_NOTE } from "./text.ts";

/** A page of the diff between two trees. Git is stopped at the page's end, and earlier text is not kept. */
export async function pageOfChanges(
  comparison: TreeComparison,
  rules: PathRules,
  offset: number,
  room: number,
): Promise<DiffPage> {
  const changes = await listChanges(comparison);
  const shown = new Set(withoutProtected(changes, rules));
  const summary = {
    ...(offset === 0 && bounded("files", [...shown].map(summarize), room / 4)),
    protected_files: changes.length - shown.size || undefined,
  };
  const textRoom = room - jsonLength([summary, REDACTION_NOTE]);

  using blobs = openBlobs(comparison.git, MAX_FILE_BYTES);
  let [text, toPass, isRedacted] = ["", offset, false];
  for await (const [change, lines] of streamPatches(comparison, changes, MAX_FILE_BYTES)) {
    comparison.signal?.throwIfAborted();
    if (!shown.has(change)) continue;
    const diff = await redactDiff(blobs, [change.before?.oid, change.after?.oid], lines);
    isRedacted ||= diff.isRedacted && toPass < diff.text.length;
    text += diff.text.slice(toPass);
    toPass = Math.max(toPass - diff.text.length, 0);
    if (text.length > textRoom) break;
  }
  if (toPass > 0) throw pastTheEnd(offset, offset - toPass);
  const page = pageOf(text, 0, textRoom);
  return {
    ...summary,
    redacted: isRedacted ? REDACTION_NOTE : undefined,
    ...(page.next_offset !== undefined && { cut_by: "result_size", next_offset: offset + page.next_offset }),
    diff: page.text,
  };
}

/**
 * Also hides the deletion of a file that was moved to a protected path, since its diff would show the protected
 * content.
 */
function withoutProtected(changes: readonly Change[], rules: PathRules): Change[] {
  const hidden = new Set(changes.filter(({ path }) => rules.isProtected(path)));
  const hiddenBlobs = new Set([...hidden].flatMap(({ after }) => (after ? [after.oid] : [])));
  return changes.filter(
    (change) => !hidden.has(change) && (change.after || !hiddenBlobs.has(change.before?.oid ?? "")),
  );
}

function summarize({ path, before, after }: Change): NonNullable<DiffPage["files"]>[number] {
  if (!before) return { path, status: "added" };
  return { path, status: after ? "modified" : "deleted" };
}
