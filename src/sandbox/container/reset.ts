import { posix } from "node:path";
import { shellCommand } from "../../base/shell.ts";
import type { CopyPlan } from "../environment.ts";
import { TREE } from "./layout.ts";
import { difference, FOLDER, foldersOf, pathList, type Contents, type Manifest } from "./manifest.ts";
import { removePaths, RENEW_GIT, sendDifference } from "./send.ts";
import { INPUT } from "./shell-loop.ts";
import type { Shell } from "./shell.ts";
import { findStrays, foldersIn, STAMP, type Touched } from "./survey.ts";

/** A copy as the last command left it. */
interface Used {
  manifest: Manifest;
  touched: Touched;
  /** What preparation made. */
  kept: string[];
  /** Programs are running, and the files that they have added stay. */
  isInUse?: boolean;
  /** New files may lie in folders that do not count as touched. */
  mayHaveStrays?: boolean;
}

/**
 * Brings a used copy to the worktree's files, and removes new ones unless git ignores them or they are kept. A file
 * that is right already keeps its times. Gives those of the kept paths that are still there.
 */
export async function resetCopy(
  shell: Shell,
  worktree: CopyPlan["worktree"],
  contents: Contents,
  { manifest: sent, touched, kept, isInUse, mayHaveStrays }: Used,
): Promise<string[]> {
  const { manifest } = contents;
  const held = new Map(sent);
  for (const [path, kind] of touched) {
    if (held.has(path) && !(kind === "folder" && held.get(path) === FOLDER)) held.set(path, "altered");
  }
  const { remove, send } = difference(held, manifest);
  // A path that we never sent may be taken by something that a command made.
  const changed = [...new Set([...remove, ...send])].sort();
  const hasFile = (path: string): boolean => (sent.get(path) ?? FOLDER) !== FOLDER && !touched.has(path);
  if (changed.length > 0) await sendDifference(shell, contents, { remove: changed, send }, hasFile);

  const hasNewRules = changed.some((path) => posix.basename(path) === ".gitignore");
  const folders =
    hasNewRules || mayHaveStrays
      ? foldersOf(manifest)
      : foldersIn(touched).filter((path) => path === "." || manifest.get(path) === FOLDER);
  const strays = isInUse ? [] : await findStrays(shell, folders, { manifest, kept }, worktree);
  const isFolder = (path: string): boolean => path.endsWith("/");
  await removePaths(
    shell,
    strays.filter((path) => !isFolder(path)),
  );
  const script = `cd ${TREE}
[ ! -s ${INPUT} ] || xargs -0 rmdir <${INPUT} 2>/dev/null || : # A folder that holds ignored files stays.
${RENEW_GIT}
${changed.length + touched.size > 0 ? STAMP : ""}
for pg_path in ${shellCommand(kept)}; do
  [ -e "./$pg_path" ] || [ -h "./$pg_path" ] || printf '%s\\0' "$pg_path"
done`;
  const gone = (await shell.run(script, pathList(strays.filter(isFolder).reverse()))).toString().split("\0");
  return kept.filter((path) => !gone.includes(path));
}
