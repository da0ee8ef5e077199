import { PatchgateError } from "../../base/errors.ts";
import { MODE } from "../../base/tree.ts";
import { listChanges } from "../../base/git/diff.ts";
import { checkoutBytes, removal, type IndexEntry } from "../../base/git/filters.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { GitError } from "../../base/git/run.ts";
import { writtenFiles, type Proposal, type WrittenFile } from "../../base/db/proposals.ts";
import { bytesIn, type OnDisk } from "./disk.ts";
import { keepLineEnding } from "./line-endings.ts";
import type { Replacement } from "./journal/swap.ts";

function indexEntries(files: readonly WrittenFile[]): IndexEntry[] {
  return files.flatMap(({ path, mode, after }) => (after === null ? [] : [{ path, mode, oid: after }]));
}

/** The index entries that change with the proposal's commit: its own, and those of the owner's uncommitted files. */
export async function committedEntries(store: PrivateStore, proposal: Proposal): Promise<IndexEntry[]> {
  const { base, tree, snapshot } = proposal;
  const files = writtenFiles(proposal);
  const own = [
    ...files.flatMap(({ path, after }) => (after === null ? removal(path, tree) : [])),
    ...indexEntries(files),
  ];
  if (!snapshot) return own;
  const changes = await listChanges({ git: store, from: treeish(store.repository, base), to: tree });
  const entries = changes.map(({ path, after }) => (after ? { path, ...after } : removal(path, tree)));
  // The proposal may undo a change that the owner had staged, so its own files count even where the base has them.
  return [...new Map([...entries, ...own].map((entry) => [entry.path, entry])).values()];
}

/** The candidate's files as git would check them out, by path. */
export function render(
  store: PrivateStore,
  files: readonly WrittenFile[],
  scratch: string,
): Promise<Map<string, Buffer>> {
  return checkoutBytes(store, indexEntries(files), scratch).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new PatchgateError(
      "WORKSPACE_PRECONDITION_FAILED",
      `Git could not check out the proposal's files, and nothing was written: ${error.stderr}`,
      "Check the free space and the repository's filters. If the private store has lost objects, submit the diff again.",
    );
  });
}

export type Planned = Replacement & { file: WrittenFile };

/** Pairs what is on disk with the bytes that replace it. */
export async function planReplacements(
  store: PrivateStore,
  files: readonly WrittenFile[],
  disk: ReadonlyMap<string, OnDisk>,
  checkedOut: ReadonlyMap<string, Buffer>,
): Promise<Planned[]> {
  const planned = files.map((file): Planned => {
    const from = bytesIn(disk, file.path);
    const to = file.after === null ? null : (checkedOut.get(file.path) ?? Buffer.alloc(0));
    return { file, path: file.path, from, to, executable: file.mode === MODE.executable };
  });
  const endingsDiffer = planned.filter(
    ({ from, to }) => from && to && from.includes("\r\n") !== to.includes("\r\n"),
  );
  if (endingsDiffer.length === 0) return planned;
  using objects = openObjects(store);
  await Promise.all(
    endingsDiffer.map(async (plan) => {
      const { from, to, file } = plan;
      if (!from || !to || file.before === null || file.after === null) return;
      const [baseBlob, candidateBlob] = await Promise.all([
        objects.blob(file.before),
        objects.blob(file.after),
      ]);
      plan.to = keepLineEnding({ onDisk: from, baseBlob, candidateBlob, checkedOut: to });
    }),
  );
  return planned;
}
