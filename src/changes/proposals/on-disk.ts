import { PatchgateError } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import type { TreeView } from "../../base/tree.ts";
import { appliedProposals, writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import { objectId, type PrivateStore } from "../../base/git/private-store.ts";
import { takePatch, type PatchSource } from "../../patch/intake.ts";
import { unsafePathReason } from "../../patch/path-rules.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { borrowCheckout } from "../../worktree/checkout/uncommitted.ts";
import { bytesIn, readTargets } from "../writes/disk.ts";
import { findReplaced } from "../writes/replaced.ts";
import { surveyTargets } from "../writes/targets.ts";
import type { Judged } from "./candidate.ts";
import { readCheckout, type Site } from "./snapshot.ts";
import { type OwnerStep } from "../../base/schemas/owner-step.ts";
import { patchError } from "../../patch/problems.ts";
import { uncommittedProblem } from "../../patch/steps/separate.ts";
import { limitStepBytes } from "../writes/steps.ts";

// How a patch relates to the owner's uncommitted work, so that the model hears of it before the review, not at APPLY.

/** The paths at which the patch looks for a file. None for one that cannot be parsed, or that the rules forbid. */
export async function pathsNamedBy(workspace: Workspace, source: PatchSource): Promise<string[]> {
  const asked = new Set<string>();
  const empty: TreeView = {
    entry: async (path) => void asked.add(path),
    names: async () => [],
    paths: async () => [],
    content: async () => Buffer.alloc(0),
  };
  await takePatch(source, empty, rulesOf(workspace), { root: workspace.root }).catch(() => undefined);
  return [...asked].filter((path) => unsafePathReason(path) === undefined);
}

/** One warning for each target that APPLY would refuse to overwrite. Throws if that is a file of one of the `newSteps`. */
export async function uncommittedWarnings(
  site: Site,
  { proposal, continues }: Judged,
  newSteps: readonly OwnerStep[],
): Promise<Proposal["warnings"]> {
  const { db, store } = site;
  if (proposal.base !== store.repository.head) return [];
  limitStepBytes(store.repository.root, proposal);
  const expected = new Map(writtenFiles(proposal).map(({ path, before }) => [path, before]));
  if (holdsExactly(store, expected)) return [];
  const replaced = continues ? await findReplaced(site, { ...proposal, ...continues }) : undefined;
  // A clean filter may write, so it runs under a git dir of our own.
  await using git = await borrowCheckout(store);
  const { dirty } = await surveyTargets(db, { ...store.repository, ...git }, proposal, replaced);
  const stepped = new Set(newSteps.flatMap(({ path, to }) => [path, to]));
  const refused = dirty.filter((path) => stepped.has(path));
  if (refused.length > 0) throw patchError(refused.map(uncommittedProblem));
  return dirty.map((path) => ({
    rule: "uncommitted_edits",
    path,
    line: 0,
    message: `${path} has uncommitted changes that this proposal lacks, so APPLY will be refused. Rebase it at "work_tree" to build on them.`,
  }));
}

/** If a patch that did not fit `tree` does fit the checkout, the refusal that says so. Otherwise the same error. */
export async function explainMismatch(
  error: unknown,
  { db, workspace, store, objects }: Site,
  source: PatchSource,
  tree: TreeView,
  parent: Proposal | undefined,
): Promise<unknown> {
  if (!(error instanceof PatchgateError) || error.code !== "PATCH_DOES_NOT_APPLY") return error;
  const edited = await pathsNamedBy(workspace, source);
  // What is on disk may be an applied proposal, which only a child of it can replace.
  const applied =
    parent ??
    appliedProposals(db, workspace.root).findLast((one) =>
      writtenFiles(one).some(({ path }) => edited.includes(path)),
    );
  try {
    const entries = await Promise.all(
      edited.map(async (path) => [path, (await tree.entry(path))?.oid ?? null] as const),
    );
    if (holdsExactly(store, new Map(entries))) return error;
    const checkout = await readCheckout(workspace, store, { also: edited, applied });
    await takePatch(source, objects.tree(checkout.tree), rulesOf(workspace), {
      root: workspace.root,
      verbatim: true,
    });
  } catch {
    return error;
  }
  return new PatchgateError(
    error.code,
    `${error.message} The patch does fit the files on disk, which have uncommitted changes.`,
    operationStep(
      "submit_controlled_patch",
      { ...(applied && { parent_task_id: applied.task_id }), at: "work_tree" },
      "build the same patch on those changes",
    ),
    { ...error.details, fits_work_tree: true },
    { cause: error },
  );
}

/** Whether each file is its blob byte for byte, or is absent where the blob is null. It starts no process. */
function holdsExactly({ repository }: PrivateStore, blobs: ReadonlyMap<string, string | null>): boolean {
  const disk = readTargets(repository.root, [...blobs.keys()]);
  return [...blobs].every(([path, oid]) => {
    const bytes = bytesIn(disk, path);
    return (bytes && objectId(repository, "blob", bytes)) === oid;
  });
}
