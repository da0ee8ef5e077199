import { groupBy } from "./lists.ts";
import type { OwnerStep } from "./schemas/owner-step.ts";
import { plural } from "./text.ts";

/** The steps in words, one to a line. Past `room` lines, files that go the same way share one. None is left out. */
export function stepLines(steps: readonly OwnerStep[], room = Infinity): string[] {
  if (steps.length <= room) return steps.map(stepLine);
  const groups = groupBy(steps, (step) => JSON.stringify(foldersOf(step)));
  return [...groups.values()].flatMap((group) => {
    const [first, second] = group;
    if (!first || !second) return group.map(stepLine);
    const { action, path, to } = foldersOf(first);
    return stepLine({ action, path: `${plural(group.length, "file")} in ${path}`, to });
  });
}

function stepLine({ action, path, to }: OwnerStep): string {
  if (action === "make_executable") return `make ${path} executable`;
  return action === "move" ? `move ${path} to ${to}` : `delete ${path}`;
}

/** A move without the names that its two paths end in alike, or any other step's folder. */
function foldersOf(step: OwnerStep): OwnerStep {
  const [from, to] = [step.path.split("/"), step.to?.split("/")];
  const folder = (names: string[]): string => `${names.join("/") || "."}/`;
  if (!to) return { ...step, path: folder(from.slice(0, -1)) };
  if (from.at(-1) !== to.at(-1)) return step;
  while (from.length > 0 && from.at(-1) === to.at(-1)) for (const names of [from, to]) names.pop();
  return { ...step, path: folder(from), to: folder(to) };
}
