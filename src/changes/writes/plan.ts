import { PatchgateError } from "../../base/errors.ts";
import { MODE } from "../../base/tree.ts";
import { listChanges } from "../../base/git/diff.ts";
import { checkoutBytes, removal, type IndexEntry } from "../../base/git/filters.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { GitError } from "../../base/git/run.ts";
import type { Proposal, ProposalFile } from "../../base/db/proposals.ts";
import { bytesIn, type OnDisk } from "./disk.ts";
import { keepLineEnding } from "./line-endings.ts";
import type { Replacement } from "./journal/swap.ts";

function indexEntries(files: readonly ProposalFile[]): IndexEntry[] {
  return files.map(({ path, mode, after }) => ({ path, mode, oid: after }));
}

/** The index entries that change with the proposal's commit: its own, and those of the owner's uncommitted files. */
export async function committedEntries(
  store: PrivateStore,
  { base, tree, snapshot, files }: Proposal,
): Promise<IndexEntry[]> {
  const own = indexEntries(files);
  if (!snapshot) return own;
  const changes = await listChanges({ git: store, from: treeish(store.repository, base), to: tree });
  const entries = changes.map(({ path, after }) => (after ? { path, ...after } : removal(path, tree)));
  // The proposal may undo a change that the owner had staged, so its own files count even where the base has them.
  return [...new Map([...entries, ...own].map((entry) => [entry.path, entry])).values()];
}

/** The candidate's files as git would check them out, by path. */
export function render(
  store: PrivateStore,
  files: readonly ProposalFile[],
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

export type Planned = Replacement & { file: ProposalFile; to: Buffer };

/** Pairs what is on disk with the bytes that replace it. */
export async function planReplacements(
  store: PrivateStore,
  files: readonly ProposalFile[],
  disk: ReadonlyMap<string, OnDisk>,
  checkedOut: ReadonlyMap<string, Buffer>,
): Promise<Planned[]> {
  const planned = files.map((file): Planned => {
    const from = bytesIn(disk, file.path);
    const to = checkedOut.get(file.path) ?? Buffer.alloc(0);
    return { file, path: file.path, from, to, executable: file.mode === MODE.executable };
  });
  const endingsDiffer = planned.filter(
    ({ from, to }) => from && from.includes("\r\n") !== to.includes("\r\n"),
  );
  if (endingsDiffer.length === 0) return planned;
  using objects = openObjects(store);
  await Promise.all(
    endingsDiffer.map(async (plan) => {
      const { from, file } = plan;
      if (!from || file.before === null) return;
      const [baseBlob, candidateBlob] = await Promise.all([
        objects.blob(file.before),
        objects.blob(file.after),
      ]);
      plan.to = keepLineEnding({ onDisk: from, baseBlob, candidateBlob, checkedOut: plan.to });
    }),
  );
  return planned;
}
