import type { Confinement } from "./confinement.ts";
import type { Surroundings } from "./environment.ts";

/**
 * What a step, a command or an agent in a worktree may reach, before it is given folders of its own.
 *
 * The user's checkout is hidden whole, which covers each protected file, also one that is saved later. An editable
 * install or an `npm link` leads there unasked, so the worktree stands in for it.
 */
export function worktreeConfinement({
  worktree,
  repository,
  stateDir,
  hiddenPaths,
  closed,
}: Surroundings): Required<Pick<Confinement, "writable" | "readOnly" | "hidden" | "standIns">> {
  return {
    writable: [worktree.path],
    readOnly: closed ? [] : worktree.readOnlyPaths,
    hidden: [stateDir, repository.root, repository.commonDir, ...hiddenPaths],
    standIns: [{ path: repository.root, source: worktree.path }],
  };
}
