import { messageOf, PatchgateError } from "../../base/errors.ts";
import { stateAlias } from "../../sandbox/state-alias.ts";
import { acquireFor, type WorktreeWithCache } from "../../validation/preparation.ts";
import { currentProfile } from "../../workspaces/profiles.ts";
import { WorktreeUnavailable } from "../../worktree/unavailable.ts";
import { type AgentRun, budgetLeft, type Setup, takeTurn } from "./turn.ts";

/** Has the agent follow an instruction, stops it, and gives the tree that its files then make. */
export type Ask = (instruction: string) => Promise<string>;

/** Gives `work` an agent in a worktree, which is kept from one instruction to the next and released afterwards. */
export async function withAgent<T>(
  agent: AgentRun,
  setup: Setup,
  work: (ask: Ask) => Promise<T>,
): Promise<T> {
  const { say, steering } = agent;
  const provided = await openWorktree(agent, setup.commit);
  const { worktree } = provided;
  try {
    // An agent's own sandbox does not know the alias under which preparation saw the worktree.
    const { stateDir } = agent.run.context;
    const alias = stateAlias(stateDir);
    if (await provided.openCache()?.restore(alias === undefined ? undefined : { from: alias, to: stateDir }))
      say("Restored the cached preparation");
    let { tree } = setup;
    return await work(async (instruction) => {
      tree = await takeTurn(agent, { ...setup, tree }, worktree, instruction);
      // Steering that just missed the turn gets one of its own.
      while (steering.length > 0 && budgetLeft(agent) > 0) {
        tree = await takeTurn(agent, { ...setup, tree }, worktree, steering.splice(0).join("\n\n"));
      }
      return tree;
    });
  } finally {
    // The work is safe in the store by now, and `patchgate gc` removes what stays.
    await worktree
      .release()
      .catch((error: unknown) => say(`The worktree was not removed: ${messageOf(error)}`));
  }
}

async function openWorktree({ run, store }: AgentRun, commit: string | null): Promise<WorktreeWithCache> {
  const { context, workspace, signal } = run;
  const { stateDir, db } = context;
  const request = { store, commit, settings: workspace.worktrees, signal, stateDir, setting: workspace };
  try {
    return await acquireFor(currentProfile(db, workspace)?.profile, request);
  } catch (error) {
    if (!(error instanceof WorktreeUnavailable)) throw error;
    throw new PatchgateError(
      "WORKSPACE_PRECONDITION_FAILED",
      error.message,
      "Then start the task again.",
      {},
      { cause: error },
    );
  }
}
