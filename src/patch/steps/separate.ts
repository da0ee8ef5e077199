import { MODE, type Change, type TreeView } from "../../base/tree.ts";
import { limitFileCount } from "../limits.ts";
import type { PathRules } from "../path-rules.ts";
import { policyProblems } from "../policy.ts";
import type { Problem } from "../problems.ts";
import { originsOf, rearrange, type Fates, type Rearrangement } from "./rearrangement.ts";

export interface Clues {
  /** The moves and deletes that were asked for. Those that the changes do not bear out are ignored. */
  known: Fates;
  /** Git's guess at where deleted files went. It is asked for only when a deletion is not known. */
  findMoves: () => Promise<Fates>;
  /** Whether the file holds work of the owner's that no commit has. */
  isUncommitted(path: string): boolean;
}

export interface Separated {
  steps: Rearrangement;
  /** What the steps change in the start. */
  rearranged: Change[];
  /** What is left for the patch, on top of that. */
  patch: Change[];
  problems: Problem[];
}

/**
 * Parts the changes between two trees into owner steps and a patch, and judges each by its rules. Every delete and
 * every new executable bit ends up in a step, so the patch is under the same strict policy as ever.
 */
export async function separateSteps(
  changes: readonly Change[],
  start: TreeView,
  rules: PathRules,
  clues: Clues,
): Promise<Separated> {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const fates = await findFates(byPath, clues);
  const origins = originsOf(fates);
  const originOf = (path: string): string | undefined =>
    origins.get(path) ?? (fates.has(path) ? undefined : path);
  const becomeExecutable = changes.filter(
    ({ path, after }) =>
      after?.mode === MODE.executable && byPath.get(originOf(path) ?? "")?.before?.mode !== MODE.executable,
  );
  const steps = { fates, executables: new Set(becomeExecutable.map(({ path }) => path)) };
  limitFileCount(changes.length - origins.size);

  const { tree, changes: rearranged, problems } = await rearrange(steps, start, rules);
  for (const path of new Set([
    ...fates.keys(),
    ...[...steps.executables].flatMap((one) => originOf(one) ?? []),
  ]))
    if (clues.isUncommitted(path)) problems.push(uncommittedProblem(path));
  const refused = new Set(problems.flatMap(({ path }) => [path, fates.get(path ?? "")]));
  const stepped = new Map(rearranged.map(({ path, after }) => [path, after]));
  const patch = changes.flatMap((change): Change[] => {
    const { path } = change;
    const before = stepped.has(path) ? stepped.get(path) : change.before;
    // A step gives a new script its mode.
    const after =
      change.after && !before && steps.executables.has(path)
        ? { ...change.after, mode: MODE.file }
        : change.after;
    const isSame = before?.oid === after?.oid && before?.mode === after?.mode;
    return isSame || refused.has(path) ? [] : [{ path, before, after }];
  });
  return { steps, rearranged, patch, problems: [...problems, ...(await policyProblems(patch, tree, rules))] };
}

export function uncommittedProblem(path: string): Problem {
  return { rule: "uncommitted", path, message: "This file has uncommitted changes." };
}

async function findFates(changes: ReadonlyMap<string, Change>, { known, findMoves }: Clues): Promise<Fates> {
  const fates = new Map([...known].filter(([path]) => changes.get(path)?.before));
  // A move holds only if a file arrives, in a place that is free or is made free. One that does not can undo another.
  const holds = ([, to]: [string, string | null]): boolean =>
    to === null || (changes.get(to)?.after !== undefined && (!changes.get(to)?.before || fates.has(to)));
  for (let broken; (broken = [...fates].filter((fate) => !holds(fate))).length > 0;)
    for (const [path] of broken) fates.delete(path);

  const gone = [...changes.values()].filter(({ path, after }) => !after && !fates.has(path));
  if (gone.length === 0) return fates;
  const taken = new Set(fates.values());
  const guessed = await findMoves();
  // Git does not see a move onto a file that was there.
  const overwritten = new Map(
    [...changes.values()].flatMap(({ path, before, after }) => (before && after ? [[after.oid, path]] : [])),
  );
  for (const { path, before } of gone) {
    const to = guessed.get(path) ?? overwritten.get(before?.oid ?? "");
    const isMove = typeof to === "string" && changes.get(to)?.after !== undefined && !taken.has(to);
    fates.set(path, isMove ? to : null);
    if (!isMove) continue;
    taken.add(to);
    if (changes.get(to)?.before && !fates.has(to)) fates.set(to, null);
  }
  return fates;
}
