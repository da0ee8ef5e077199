import { MODE, type Change, type TreeView } from "../base/tree.ts";
import { collisions } from "./collisions.ts";
import { encodingProblems } from "./encoding.ts";
import { limitFileCount } from "./limits.ts";
import { unsafePathReason, type PathRules } from "./path-rules.ts";
import { patchError, type Problem } from "./problems.ts";

export const NO_CHANGE: Problem = {
  rule: "no_change",
  path: null,
  message: "The result is the same as the base.",
};

/** Judges git's raw diff from the base to a candidate tree, whoever made that tree. Throws with every problem. */
export async function enforcePolicy(changes: Change[], base: TreeView, rules: PathRules): Promise<void> {
  if (changes.length === 0) throw patchError([NO_CHANGE]);
  limitFileCount(changes.length);
  const problems = await policyProblems(changes, base, rules);
  if (problems.length > 0) throw patchError(problems);
}

export async function policyProblems(
  changes: Change[],
  base: TreeView,
  rules: PathRules,
): Promise<Problem[]> {
  const added = changes.filter(({ before }) => !before);
  const addedAs = new Map(added.map(({ path, after }) => [after?.oid, path]));
  const judged = changes.map(async (change) => [
    ...pathProblems(change.path, rules),
    ...(await entryProblems(change, base, addedAs)),
  ]);
  const safe = added.map(({ path }) => path).filter((path) => !unsafePathReason(path));
  return (await Promise.all([...judged, collisions(safe, base)])).flat();
}

/** The rules that need only the name. */
export function pathProblems(path: string, rules: PathRules): Problem[] {
  const reason = unsafePathReason(path);
  if (reason) return [{ rule: "unsafe_path", path, message: `The path ${reason}.` }];
  if (rules.isProtected(path)) return [{ rule: "protected_path", path, message: "The path is protected." }];
  if (!rules.isAllowed(path))
    return [{ rule: "out_of_scope", path, message: "The path is outside the allowed paths." }];
  return [];
}

/** The rule against a file that goes from one mode to another. A new file has none before. */
export function modeProblems(path: string, before: string | undefined, after: string | undefined): Problem[] {
  const modes = [before, after];
  if (modes.includes(MODE.symlink))
    return [{ rule: "symlink", path, message: "The change is to a symbolic link." }];
  if (modes.includes(MODE.submodule))
    return [{ rule: "submodule", path, message: "The change is to a submodule." }];
  if (after === undefined || after === (before ?? MODE.file)) return [];
  if (before)
    return [
      { rule: "mode_change", path, new_mode: after, message: `The mode changes from ${before} to ${after}.` },
    ];
  const rule = after === MODE.executable ? "executable" : "mode_change";
  return [{ rule, path, message: `The new file has mode ${after}.` }];
}

export function binaryProblems(path: string, content: Buffer): Problem[] {
  if (!content.includes(0)) return [];
  return [{ rule: "binary", path, message: "The content holds a NUL byte, so it is binary or UTF-16." }];
}

/** The rules that need the file's bytes. A new file has none before. */
export function contentProblems(path: string, before: Buffer | undefined, after: Buffer): Problem[] {
  const binary = [before ?? after, after].flatMap((content) => binaryProblems(path, content));
  return binary.length > 0 || !before ? binary.slice(0, 1) : encodingProblems(path, before, after);
}

async function entryProblems(
  { path, before, after }: Change,
  base: TreeView,
  addedAs: ReadonlyMap<string | undefined, string>,
): Promise<Problem[]> {
  const problems = modeProblems(path, before?.mode, after?.mode);
  if (!after) {
    const target = addedAs.get(before?.oid);
    return target === undefined
      ? [...problems, { rule: "delete", path, message: "The file is deleted." }]
      : [
          ...problems,
          { rule: "rename", path, new_path: target, message: `The file is renamed to "${target}".` },
        ];
  }
  const [old, now] = await Promise.all(
    [before, after].map(async (entry) =>
      entry && entry.mode !== MODE.submodule ? base.content(entry.oid) : undefined,
    ),
  );
  return now ? [...problems, ...contentProblems(path, old, now)] : problems;
}
