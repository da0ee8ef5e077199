import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ProposalFile } from "../../base/db/proposals.ts";
import { checkoutBytes, withLossyFilter } from "../../base/git/filters.ts";
import { objectId, type PrivateStore } from "../../base/git/private-store.ts";
import { gitText, runGit } from "../../base/git/run.ts";
import { refusePaths } from "../proposals/gates.ts";
import type { Replacement } from "./journal/swap.ts";

// A clean filter can keep lines out of git, such as a notebook's outputs. Git calls such a file unchanged, and no diff
// shows those lines. They are the owner's all the same.

/** The blob that the file on disk stands for, and the one that it is to stand for. Null is no file. */
export interface Versions extends Pick<ProposalFile, "mode"> {
  from: string | null;
  to: string | null;
  /** Where the file moves to. The lines must stay hidden there. */
  destination?: string;
}

/** The replacements, with the hidden lines merged into the new bytes. Refuses if some cannot be kept. */
export async function keepHiddenLines(
  store: PrivateStore,
  scratch: string,
  replacements: readonly Replacement[],
  versions: ReadonlyMap<string, Versions>,
): Promise<Replacement[]> {
  const { repository } = store;
  const converted = replacements.flatMap(({ path, from: bytes }) => {
    const { mode = "", from } = versions.get(path) ?? {};
    return bytes && from && objectId(repository, "blob", bytes) !== from ? [{ path, mode, oid: from }] : [];
  });
  const filtered = converted.length > 0 ? await withLossyFilter(repository, converted) : [];
  if (filtered.length === 0) return [...replacements];
  const before = await checkoutBytes(store, filtered, join(scratch, "before"));
  const targets = filtered.flatMap((entry) => {
    const oid = versions.get(entry.path)?.to;
    return oid ? [{ ...entry, oid }] : [];
  });
  const after = await checkoutBytes(store, targets, join(scratch, "after"));

  const [kept, lost]: [Replacement[], string[]] = [[], []];
  for (const replacement of replacements) {
    const { path, from: onDisk } = replacement;
    const [old, next] = [before.get(path), after.get(path)];
    if (!old || !onDisk || !hasMoreLines(onDisk, old)) {
      kept.push(replacement);
      continue;
    }
    const to = next && (await mergeLines(join(scratch, "merge"), [onDisk, old, next]));
    const { destination = path } = versions.get(path) ?? {};
    const cleaned =
      to && (await gitText(repository, ["hash-object", "--stdin", `--path=${destination}`], { input: to }));
    if (to && cleaned === versions.get(path)?.to) kept.push({ ...replacement, to });
    else lost.push(path);
  }
  refusePaths(
    "WORKTREE_DIRTY",
    lost,
    "A git filter keeps lines of these files out of git, and the write would lose or uncover them",
    "Nothing was overwritten. Copy those lines aside and remove them, as by clearing a notebook's outputs, then try again.",
  );
  return kept;
}

/** A filter that only changes white space hides nothing. */
function hasMoreLines(onDisk: Buffer, checkedOut: Buffer): boolean {
  const linesOf = (bytes: Buffer): string[] =>
    bytes
      .toString("latin1")
      .replace(/[^\S\n]/g, "")
      .split("\n");
  const left = new Map<string, number>();
  for (const line of linesOf(checkedOut)) left.set(line, (left.get(line) ?? 0) + 1);
  return linesOf(onDisk).some(
    (line) => line !== "" && (left.set(line, (left.get(line) ?? 0) - 1).get(line) ?? 0) < 0,
  );
}

/** Merges the change from the second version to the third into the first. Undefined if they conflict. */
async function mergeLines(folder: string, versions: Buffer[]): Promise<Buffer | undefined> {
  mkdirSync(folder, { recursive: true });
  for (const [index, bytes] of versions.entries()) writeFileSync(join(folder, `${index}`), bytes);
  return runGit({ cwd: folder }, ["merge-file", "--stdout", "0", "1", "2"]).then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}
