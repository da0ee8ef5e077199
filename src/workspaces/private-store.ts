import { PatchgateError } from "../base/errors.ts";
import { contains } from "../base/paths.ts";
import { openPrivateStore, type PrivateStore } from "../base/git/private-store.ts";
import { openRepository } from "../base/git/repository.ts";
import type { Context } from "./context.ts";
import type { Workspace } from "./workspace.ts";

/** Opens the workspace's repository, reading HEAD, and its private store. */
export async function storeOf({ stateDir }: Context, { root }: Workspace): Promise<PrivateStore> {
  requireStateOutside(stateDir, root);
  return openPrivateStore(stateDir, await openRepository(root));
}

/** A worktree inside the checkout would load the checkout's dependencies, and could pass for the wrong reason. */
export function requireStateOutside(stateDir: string, root: string): void {
  if (!contains(root, stateDir)) return;
  throw new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    `The state directory ${stateDir} lies inside the repository ${root}.`,
    "Set PATCHGATE_STATE_DIR to a folder outside it.",
  );
}
