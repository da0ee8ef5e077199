import type { OwnerStep } from "../../base/schemas/owner-step.ts";
import type { TreeView } from "../../base/tree.ts";
import { limitFileCount, limitStepWork } from "../limits.ts";
import { insideRoot, unsafePathReason, withoutDotSlash } from "../path-rules.ts";
import type { Problem } from "../problems.ts";
import type { PatchReport } from "../report.ts";
import { EditedTree, type TreeFile } from "./edited-tree.ts";
import { NO_STEPS, noSuchFile, occupied, type Rearrangement } from "./rearrangement.ts";

/**
 * Works out what a caller's steps do to each file. They happen in order. Where only that order stands in their way, as
 * in a swap of two names, they happen at once. Problems go to the report.
 */
export async function readSteps(
  given: readonly OwnerStep[],
  tree: TreeView,
  root: string | undefined,
  report: PatchReport,
): Promise<Rearrangement> {
  if (given.length === 0) return NO_STEPS;
  limitFileCount(given.length);
  const clean = (path: string): string =>
    (insideRoot(path, root, report) ?? withoutDotSlash(path)).replace(/(?<=[^/])\/$/, "");
  // A host that fills in every field sends an empty `to`.
  const steps = given.map(({ action, path, to }) => ({
    action,
    path: clean(path),
    to: to ? clean(to) : undefined,
  }));
  let problems = steps.flatMap(formProblems);
  if (problems.length === 0) {
    const inOrder = await follow(
      steps.map((step) => [step]),
      tree,
    );
    if (inOrder.problems.length === 0) return inOrder;
    const isMode = ({ action }: OwnerStep): boolean => action === "make_executable";
    const atOnce = await follow([steps.filter((step) => !isMode(step)), steps.filter(isMode)], tree);
    if (atOnce.problems.length === 0) return atOnce;
    problems = inOrder.problems;
  }
  for (const problem of problems) report.refuse(problem);
  return NO_STEPS;
}

function formProblems({ action, path, to }: OwnerStep): Problem[] {
  if ((action === "move") !== (to !== undefined)) {
    const message = action === "move" ? "A move needs `to`, the whole new path." : "Only a move takes `to`.";
    return [{ rule: "syntax", path, message }];
  }
  return [path, to ?? path]
    .flatMap((name): Problem[] => {
      const reason = unsafePathReason(name);
      return reason ? [{ rule: "unsafe_path", path: name, message: `The path ${reason}.` }] : [];
    })
    .slice(0, 1);
}

/** Within a batch, every file leaves its place before any arrives. */
async function follow(
  batches: readonly OwnerStep[][],
  before: TreeView,
): Promise<Rearrangement & { problems: Problem[] }> {
  const tree = new EditedTree(before);
  const problems: Problem[] = [];
  const fates = new Map<string, string | null>();
  const marked = new Set<string>();
  const executables = new Set<string>();
  let work = 0;

  for (const batch of batches) {
    const arriving: [string, TreeFile][] = [];
    for (const { action, path, to } of batch) {
      const files = await tree.filesAt(path);
      limitStepWork((work += files.length));
      if (action === "make_executable") {
        for (const [, { origin }] of files) marked.add(origin);
        if (files.length === 0) executables.add(path);
        continue;
      }
      if (files.length === 0) problems.push(noSuchFile(path));
      for (const [from, file] of files) {
        await tree.remove(from);
        if (to === undefined) fates.set(file.origin, null);
        else arriving.push([to + from.slice(path.length), file]);
      }
    }
    for (const [to, file] of arriving) {
      const blocked = await occupied(to, tree);
      if (blocked) problems.push(blocked);
      else await tree.put(to, file);
      if (to === file.origin) fates.delete(to);
      else fates.set(file.origin, to);
    }
  }
  for (const origin of marked) if (fates.get(origin) !== null) executables.add(fates.get(origin) ?? origin);
  return { fates, executables, problems };
}
