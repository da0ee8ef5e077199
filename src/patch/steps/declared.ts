import type { OwnerStep } from "../../base/schemas/owner-step.ts";
import { MODE } from "../../base/tree.ts";
import type { Problem } from "../problems.ts";
import type { Rearrangement } from "./rearrangement.ts";

// A patch may declare a delete, a rename or a new mode. That is a problem, unless a step of the same call does just that.

/** The step that does what a refused part of a patch asks for, if a step can. */
export function stepFor({ rule, path, new_path, new_mode }: Problem): OwnerStep | undefined {
  if (path === null) return undefined;
  if (rule === "delete") return { action: "delete", path };
  if (rule === "rename" && new_path !== undefined) return { action: "move", path, to: new_path };
  const makesExecutable = rule === "executable" || (rule === "mode_change" && new_mode === MODE.executable);
  return makesExecutable ? { action: "make_executable", path } : undefined;
}

export function isCovered(problem: Problem, { fates, executables }: Rearrangement): boolean {
  const step = stepFor(problem);
  if (!step) return false;
  return step.action === "make_executable"
    ? executables.has(step.path)
    : fates.get(step.path) === (step.to ?? null);
}
