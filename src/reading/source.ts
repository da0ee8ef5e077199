import { PatchgateError } from "../base/errors.ts";
import { ownerStep } from "../base/next-step.ts";
import { bounded } from "../base/page.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import { GitError } from "../base/git/run.ts";
import { redact } from "../base/secrets/scan.ts";
import type { Context } from "../workspaces/context.ts";
import { storeOf } from "../workspaces/private-store.ts";
import { rulesOf, type Workspace } from "../workspaces/workspace.ts";
import { openCheckout, readDifferences } from "./checkout.ts";
import { withCommandFiles } from "./command-files.ts";
import { openCommitFiles } from "./commit-files.ts";
import type { Files } from "./files.ts";
import { DEADLINE_MS } from "./limits.ts";
import { isWithin, type Bounds } from "./paths.ts";
import { findPlace, findRange, type ReadPlace } from "./place.ts";
import type { WorkTreeDifference, ReadHeading } from "./results.ts";
import { openWorkTreeFiles } from "./work-tree-files.ts";

/** One read's view of a workspace. */
export interface ReadSource extends Bounds, ReadPlace {
  store: PrivateStore;
  files: Files;
  /** Ends at the deadline, or when the caller cancels. */
  signal: AbortSignal;
  /** The work tree's differences from HEAD in these files and folders, protected ones included. */
  differences(paths: string[]): Promise<WorkTreeDifference[]>;
}

export interface SourceOptions {
  at?: string;
  /** Lets `at` name two places, as `main..HEAD` does. */
  allowsRange?: boolean;
  deadlineMs?: number;
}

/** Opens what `at` names for the length of `read`, and turns git's failures into refusals. */
export async function withSource<Result>(
  context: Context,
  workspace: Workspace,
  { at = "", allowsRange = false, deadlineMs = DEADLINE_MS }: SourceOptions,
  read: (source: ReadSource) => Promise<Result>,
): Promise<Result> {
  const deadline = AbortSignal.timeout(deadlineMs);
  const signal = AbortSignal.any([deadline, ...(context.call.signal ? [context.call.signal] : [])]);
  const store = await storeOf(context, workspace);
  const place = await (allowsRange ? findRange : findPlace)(context.db, store, at);
  const usual = rulesOf(workspace);
  // A command could print the installed packages itself.
  const rules = place.command ? { ...usual, isProtected: (path: string) => usual.isWithheld(path) } : usual;
  const common = { ...place, root: workspace.root, rules, store, signal };
  try {
    if (place.kind === "work_tree") {
      await using checkout = await openCheckout(store);
      const all = await readDifferences(checkout, { paths: [], untracked: "all", signal });
      const files = await openWorkTreeFiles(store.repository, checkout, all, signal);
      const differences = async (paths: string[]): Promise<WorkTreeDifference[]> =>
        all.filter(({ path }) => paths.some((wanted) => isWithin(wanted, path)));
      return await read({ ...common, files, differences });
    }
    using recorded = openCommitFiles(store, place.commit, signal);
    const files = place.command ? withCommandFiles(recorded, context.stateDir, place.command) : recorded;
    const differences = async (paths: string[]): Promise<WorkTreeDifference[]> => {
      await using checkout = await openCheckout(store);
      const untracked = paths.includes("") ? "normal" : "all";
      return await readDifferences(checkout, { paths, untracked, signal });
    };
    return await read({ ...common, files, differences });
  } catch (error) {
    if (deadline.aborted && error === deadline.reason) throw pastDeadline(deadlineMs);
    throw error instanceof GitError ? await unreadable(error) : error;
  }
}

function pastDeadline(deadlineMs: number): PatchgateError {
  return new PatchgateError(
    "LIMIT_EXCEEDED",
    `The read took longer than ${deadlineMs / 1000} s.`,
    "Ask for less: one path, or a range of lines.",
  );
}

async function unreadable(cause: GitError): Promise<PatchgateError> {
  const { message, stderr } = cause;
  const isMissing = /unable to read|cannot read blob|bad (tree )?object|could not read|not a tree/i.test(
    stderr,
  );
  return new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    isMissing
      ? "A git object that this needs is missing: a partial clone has not fetched it, or git has pruned it."
      : (await redact(message)).slice(0, 500),
    isMissing
      ? "Patchgate never fetches. Fetch it with git, or read what is checked out."
      : ownerStep("git status", "check that git works in the repository"),
    {},
    { cause },
  );
}

/** For a read at HEAD, the visible differences of the work tree. Undefined when git cannot tell. */
export async function differencesFromHead(
  source: ReadSource,
  paths: string[],
): Promise<WorkTreeDifference[] | undefined> {
  if (source.kind !== "head" || paths.length === 0) return [];
  try {
    return (await source.differences(paths)).filter(({ path }) => !source.rules.isProtected(path));
  } catch (error) {
    // A broken filter or index must not keep anyone from reading a commit.
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

export function headingOf(
  { at, commit }: ReadSource,
  differences: WorkTreeDifference[] | undefined,
  room: number,
): ReadHeading {
  const origin = { at, commit: commit ?? "unborn" };
  if (!differences) return { ...origin, work_tree_differs: "unknown" };
  const paths = [...new Set(differences.map(({ path }) => path))];
  return { ...origin, ...(paths.length > 0 && bounded("work_tree_differs", paths, room / 20)) };
}
