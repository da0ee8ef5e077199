import { PatchgateError, required } from "../base/errors.ts";
import type { Change, TreeView } from "../base/tree.ts";
import type { CommandSpec, LeftOut } from "../base/db/command-spec.ts";
import { listChanges } from "../base/git/diff.ts";
import { openObjects } from "../base/git/objects.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import { gitText } from "../base/git/run.ts";
import { limitFileCount } from "../patch/limits.ts";
import type { PathRules } from "../patch/path-rules.ts";
import { enforcePolicy } from "../patch/policy.ts";
import type { Problem } from "../patch/problems.ts";
import { type Judged, judgeCandidate } from "../changes/proposals/candidate.ts";
import type { HostedRun } from "../runs/host.ts";
import { rulesOf } from "../workspaces/workspace.ts";

interface Proposed {
  /** Undefined when nothing that a proposal may hold has changed. */
  judged?: Judged;
  left_out?: LeftOut[];
}

/**
 * Makes a proposal of what a command changed. A change that the policy forbids is left out, and the others are kept.
 */
export async function proposeChanges(
  { workspace, taskId }: HostedRun,
  store: PrivateStore,
  spec: CommandSpec,
  tree: string,
): Promise<Proposed> {
  const origin = required(spec.propose ?? undefined, "What to propose on");
  const changes = await listChanges({ git: store, from: spec.commit, to: tree });
  limitFileCount(changes.length);
  using objects = openObjects(store);
  const start = objects.tree(spec.commit);
  const rules = rulesOf(workspace, origin.scopes);
  const broken = await Promise.all(changes.map((change) => brokenRule(change, start, rules)));
  const left_out = changes.flatMap(({ path }, index) =>
    broken[index] ? [{ path, rule: broken[index] }] : [],
  );
  const kept = changes.flatMap(({ path, after }, index) =>
    after && !broken[index] ? [{ path, ...after }] : [],
  );
  if (kept.length === 0) return { left_out };

  const files = await Promise.all(
    kept.map(async ({ path, mode, oid }) => ({ path, mode, content: await objects.blob(oid) })),
  );
  const content = { tree: await gitText(store, ["rev-parse", `${spec.commit}^{tree}`]), files };
  return {
    judged: await judgeCandidate(workspace, store, objects, {
      ...origin,
      task_id: taskId,
      repairs: [],
      content,
    }),
    left_out,
  };
}

async function brokenRule(change: Change, start: TreeView, rules: PathRules): Promise<string | undefined> {
  try {
    await enforcePolicy([change], start, rules);
    return undefined;
  } catch (error) {
    if (!(error instanceof PatchgateError) || error.code !== "PATCH_REJECTED") throw error;
    return (error.details["problems"] as Problem[])[0]?.rule;
  }
}
