import { nameSome } from "../base/page.ts";
import type { Outcome } from "../base/schemas/report.ts";
import type { Worktree } from "../worktree/worktree.ts";

/** A verdict on a part of the tree says which part it lacks. */
export async function withUnchecked<T extends Outcome>(outcome: T, worktree: Worktree): Promise<T> {
  const paths = outcome.status === "INCOMPLETE" ? [] : await worktree.unchecked();
  if (paths.length === 0) return outcome;
  const note = `This did not test ${nameSome(paths)}, which a sparse checkout or \`worktrees.submodules\` leaves out. With \`worktrees.sparse\` false, every tracked file is checked out.`;
  return { ...outcome, detail: [outcome.detail, note].join(" ").trim() };
}
