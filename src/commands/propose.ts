import { required } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import type { CommandSpec, LeftOut } from "../base/db/command-spec.ts";
import { startOf, stepsIn, type Proposal } from "../base/db/proposals.ts";
import { findRenames, listChanges } from "../base/git/diff.ts";
import { openObjects } from "../base/git/objects.ts";
import { treeish, type PrivateStore } from "../base/git/private-store.ts";
import { gitText } from "../base/git/run.ts";
import { contentOf } from "../base/git/store-commit.ts";
import { patchError } from "../patch/problems.ts";
import { combine, fatesOf, withPartners, type Fates } from "../patch/steps/rearrangement.ts";
import { separateSteps, type Clues } from "../patch/steps/separate.ts";
import { type Judged, judgeCandidate, revisionBelow, uncommittedIn } from "../changes/proposals/candidate.ts";
import { LEFT_OUT_BY_COMMAND } from "../changes/proposals/snapshot.ts";
import type { HostedRun } from "../runs/host.ts";
import { rulesOf } from "../workspaces/workspace.ts";
import { limitNewText } from "../changes/proposals/new-text.ts";

interface Proposed {
  /** Undefined when nothing that a proposal may hold has changed. */
  judged?: Judged;
  left_out?: LeftOut[];
}

/** Warnings name this many of the changes that are left out, and count the rest. */
const NAMED = 20;

/**
 * Makes a proposal of what a command changed. Its moves and deletes become owner steps. A change that the policy
 * forbids is left out, and the others are kept.
 */
export async function proposeChanges(
  { context, workspace, taskId }: Pick<HostedRun, "context" | "workspace" | "taskId">,
  store: PrivateStore,
  spec: CommandSpec,
  tree: string,
): Promise<Proposed> {
  const origin = required(spec.origin ?? undefined, "What to propose on");
  await limitNewText(store, spec.commit, tree);
  using objects = openObjects(store);
  const start = objects.tree(spec.commit);
  const rules = rulesOf(workspace, origin.scopes);
  const parent = revisionBelow(context.db, taskId, origin.continues);
  const earlierSteps = stepsIn(parent);
  let renames: Promise<Fates> | undefined;
  const clues: Clues = {
    known: new Map(),
    findMoves: () => (renames ??= findRenames(store, spec.commit, tree)),
    isUncommitted: uncommittedIn(origin.snapshot, earlierSteps),
  };

  const left_out: LeftOut[] = [];
  let kept = await listChanges({ git: store, from: spec.commit, to: tree });
  let { steps, problems } = await separateSteps(kept, start, rules, clues);
  // Leaving a change out can take away the place of another, so the rest is judged again.
  while (problems.length > 0) {
    const broken = new Map<string, string>();
    for (const { path, rule } of problems) {
      // Half of a move would be a copy or a delete.
      for (const partner of withPartners(steps.fates, [path ?? ""]))
        if (!broken.has(partner)) broken.set(partner, rule);
    }
    const refused = kept.flatMap(({ path }) =>
      broken.has(path) ? [{ path, rule: broken.get(path) ?? "" }] : [],
    );
    if (refused.length === 0) throw patchError(problems);
    left_out.push(...refused);
    kept = kept.filter(({ path }) => !broken.has(path));
    ({ steps, problems } = await separateSteps(kept, start, rules, clues));
  }
  if (kept.length === 0) return { left_out };

  const below = objects.tree(treeish(store.repository, startOf(origin)));
  const settled = new Set([...kept, ...left_out].map(({ path }) => path));
  const inherited = (parent?.warnings ?? []).filter(
    ({ rule, path }) => rule === LEFT_OUT_BY_COMMAND && !settled.has(path),
  );
  return {
    judged: await judgeCandidate(workspace, store, objects, {
      ...origin,
      task_id: taskId,
      earlierSteps,
      fates: await combine(fatesOf(earlierSteps), steps.fates, below),
      repairs: [],
      warnings: [...inherited, ...warningsOf(left_out)],
      content: { tree: await gitText(store, ["rev-parse", `${spec.commit}^{tree}`]), ...contentOf(kept) },
    }),
    left_out,
  };
}

/** As warnings, they stay with the proposal and its revisions wherever those are validated, shown or approved. */
function warningsOf(left: readonly LeftOut[]): Proposal["warnings"] {
  const warning = (path: string, subject: string, reason = ""): Proposal["warnings"][number] => ({
    rule: LEFT_OUT_BY_COMMAND,
    path,
    line: 0,
    message: `A command also changed ${subject}, which the proposal leaves out${reason}.`,
  });
  return [
    ...left.slice(0, NAMED).map(({ path, rule }) => warning(path, path, ` (${rule})`)),
    ...(left.length > NAMED ? [warning("", plural(left.length - NAMED, "more file"))] : []),
  ];
}
