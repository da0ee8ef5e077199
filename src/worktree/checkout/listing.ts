import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { MODE } from "../../base/tree.ts";
import { gitFields, runGit } from "../../base/git/run.ts";
import { hasPlainParents, inspect } from "../files.ts";
import { allCheckouts, type Checkout } from "./checkout.ts";
import { nulTerminated } from "./git-dir.ts";

export interface ListedFile {
  path: string;
  /** Git's, since Windows keeps neither links nor the executable bit on disk. */
  mode: string;
  isTracked: boolean;
}

/** What each checkout's index names, and all that was copied in. */
export async function listWorktree(top: Checkout, copied: readonly string[]): Promise<ListedFile[]> {
  const tracked = allCheckouts(top).map(async ({ git, path: folder }) =>
    (await gitFields(git, ["ls-files", "-z", "--stage"])).map((line) => ({
      path: posix.join(folder, line.slice(line.indexOf("\t") + 1)),
      mode: line.slice(0, line.indexOf(" ")),
      isTracked: true,
    })),
  );
  const untracked = copied.flatMap((path) => listCopy(top.git.workTree, path));
  return [...(await Promise.all(tracked)).flat(), ...untracked];
}

/** Each tracked file of the worktree, by its path from the top level. */
export async function trackedFiles({ top }: { top: Checkout }): Promise<string[]> {
  return (await listWorktree(top, [])).filter(({ mode }) => mode !== MODE.submodule).map(({ path }) => path);
}

function listCopy(root: string, path: string): ListedFile[] {
  const stats = inspect(join(root, path));
  if (!stats) return [];
  const fileMode = stats.mode & 0o100 ? MODE.executable : MODE.file;
  const mode = stats.isDirectory() ? MODE.folder : stats.isSymbolicLink() ? MODE.symlink : fileMode;
  const names = stats.isDirectory() ? readdirSync(join(root, path)) : [];
  return [{ path, mode, isTracked: false }, ...names.flatMap((name) => listCopy(root, `${path}/${name}`))];
}

/** Those of the paths that git would ignore. They need not exist, so a folder's must end with a slash. */
export async function ignoredPaths(top: Checkout, paths: readonly string[]): Promise<string[]> {
  const checkouts = allCheckouts(top).toSorted((a, b) => b.path.length - a.path.length);
  const prefixOf = ({ path }: Checkout): string => path && `${path}/`;
  // Git refuses to look behind a link.
  const isAskable = (path: string): boolean => hasPlainParents(top.git.workTree, path);
  const lists = checkouts.map(async (checkout) => {
    const prefix = prefixOf(checkout);
    const own = paths
      .filter((path) => checkouts.find((each) => path.startsWith(prefixOf(each))) === checkout)
      .filter((path) => isAskable(path) && !path.split("/").includes(".."))
      .map((path) => `./${path.slice(prefix.length)}`);
    if (own.length === 0) return [];
    const { stdout } = await runGit(checkout.git, ["check-ignore", "-z", "--stdin", "--no-index"], {
      input: nulTerminated(own),
      env: { GIT_LITERAL_PATHSPECS: "0" },
      accept: [1],
    });
    const found = stdout.toString().split("\0").slice(0, -1);
    return found.map((path) => prefix + path.slice("./".length));
  });
  return (await Promise.all(lists)).flat();
}
