import { constants } from "node:fs";
import { isImageName } from "../../base/images.ts";
import { parentFolders } from "../../base/paths.ts";
import { shellCommand } from "../../base/shell.ts";
import type { Worktree } from "../../worktree/worktree.ts";
import { RUN, TREE, VOLUME } from "./layout.ts";
import { FOLDER, pathList, type Manifest } from "./manifest.ts";
import { INPUT } from "./shell-loop.ts";
import type { Shell } from "./shell.ts";

// Only the paths that we sent are looked at, so the size of `node_modules` costs nothing. No program can set a file's
// ctime back, and a folder's ctime changes whenever an entry is added or removed.

/** Prints `FORMAT|./path` for each path that we sent, and that is still there. */
function statAll(format: string): string {
  return `{ tr '\\n' '\\0' <${VOLUME}/paths | xargs -0 stat -c '${format}|%n' 2>/dev/null || :; }`;
}

const STAMPS = statAll("%f %i %s %z");

/** Within one tick of the clock, a later change would get the time of an earlier one. */
export const NEXT_TICK = `touch ${RUN}/tick
pg_tick=$(stat -c %z ${RUN}/tick)
while touch ${RUN}/tick && [ "$(stat -c %z ${RUN}/tick)" = "$pg_tick" ]; do :; done`;

/** From here on, changes count. Paths that are gone leave the list. */
export const STAMP = `cd ${TREE}
${STAMPS} >${RUN}/stamps
[ -s ${RUN}/stamps ]
cut -d '|' -f 2- ${RUN}/stamps >${VOLUME}/paths
${NEXT_TICK}`;

/** The lines that are no longer true, an empty line, and those that are new. */
const SURVEY = `cd ${TREE}
[ ! -h ${TREE} ]
${STAMPS} >${RUN}/now
cmp -s ${RUN}/stamps ${RUN}/now && exit
cd ${RUN}
sort -o both stamps now now
uniq -u both
echo
sort -o both stamps stamps now
uniq -u both`;

/** What is now at each path that was touched. The top level is ".". */
export type Touched = Map<string, "file" | "folder" | "nothing">;

function parseLine(line: string): { facts: string; path: string } {
  const bar = line.indexOf("|");
  return { facts: line.slice(0, bar), path: line.slice(bar + 1).replace(/^\.\//, "") };
}

export async function survey(shell: Shell, manifest: Manifest): Promise<Touched> {
  const touched: Touched = new Map();
  // A name with a line end cannot be in the list, and so always counts as touched.
  for (const [path, entry] of manifest)
    if (path.includes("\n")) touched.set(path, entry === FOLDER ? "folder" : "file");
  let isNew = false;
  for (const line of (await shell.run(SURVEY)).toString().split("\n").slice(0, -1)) {
    isNew ||= line === "";
    const { facts, path } = parseLine(line);
    const isFolder = (Number.parseInt(facts, 16) & constants.S_IFMT) === constants.S_IFDIR;
    // The answer comes from where the code under test has run, so it can name nothing but what we sent.
    if (path === "." || manifest.has(path))
      touched.set(path, !isNew ? "nothing" : isFolder ? "folder" : "file");
  }
  const isReplaced = (folder: string): boolean => (touched.get(folder) ?? "folder") !== "folder";
  if ([...touched.keys()].some((path) => manifest.get(path) === FOLDER && isReplaced(path))) {
    // What `stat` saw through a link in a folder's place is not ours.
    for (const path of manifest.keys())
      if (parentFolders(path).some(isReplaced)) touched.set(path, "nothing");
  }
  return touched;
}

export function foldersIn(touched: Touched): string[] {
  return [...touched].flatMap(([path, kind]) => (kind === "folder" ? [path] : []));
}

const inEach = (test: string): string =>
  `xargs -0 sh -c 'find "$@" -mindepth 1 -maxdepth 1 ${test} -print0' sh <${INPUT} 2>/dev/null || :`;

/** Files, an empty name, and folders. One that ignores itself, as `.venv` and `.pytest_cache` do, is left out. */
const LIST = `cd ${TREE}
${inEach("! -type d")}
printf '\\0'
${inEach('-type d ! -exec grep -qsxF "*" {}/.gitignore \\;')}`;

/** The entries of these folders that we did not send. A folder's path ends with a slash. */
export async function newEntries(shell: Shell, folders: string[], manifest: Manifest): Promise<string[]> {
  if (folders.length === 0) return [];
  const names = (await shell.run(LIST, pathList(folders))).toString().split("\0").slice(0, -1);
  const firstFolder = names.indexOf("");
  return names.flatMap((name, index) => {
    const path = name.slice(2);
    if (path === "" || path === ".git" || manifest.has(path)) return [];
    return index > firstFolder ? `${path}/` : path;
  });
}

/** All that is new in and below these folders, parents first, but for what git ignores and what is `kept`. */
export async function findStrays(
  shell: Shell,
  folders: string[],
  { manifest, kept }: { manifest: Manifest; kept: readonly string[] },
  worktree: Pick<Worktree, "ignored">,
): Promise<string[]> {
  const stays = new Set(kept);
  const strays: string[][] = [];
  while (folders.length > 0) {
    const found = (await newEntries(shell, folders, manifest)).filter((path) => !stays.has(path));
    const ignored = new Set(await worktree.ignored(found));
    // A nested repository counts as one thing.
    const level = found
      .filter((path) => !ignored.has(path))
      .map((path) => path.replace(/\/\.git\/$/, "/.git"));
    strays.push(level);
    folders = level.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  }
  return strays.flat();
}

const OUTPUTS_SINCE = `${RUN}/collected`;
/** BusyBox's find compares whole seconds, so a mark is dated one back. */
const mark = (file: string): string => `touch ${file}; touch -d "@$(($(stat -c %Y ${file}) - 1))" ${file}`;
export const MARK_TIME = mark(OUTPUTS_SINCE);
const MAX_OUTPUTS = 100;

/** A few of the small files that were written since the last look, such as screenshots and reports, ignored or not. */
export async function recentOutputs(shell: Shell, kept: readonly string[]): Promise<string[]> {
  const skipped = kept.flatMap((path) => ["-o", "-path", `./${path.replace(/\/$/, "")}`]);
  const pruned = shellCommand([
    "(",
    "-name",
    ".git",
    "-o",
    "-name",
    "node_modules",
    ...skipped,
    ")",
    "-prune",
  ]);
  const found = await shell.run(`cd ${TREE}; ${mark(`${OUTPUTS_SINCE}.next`)}
find . -maxdepth 5 ${pruned} -o -type f -newer ${OUTPUTS_SINCE} -size -8192k -print0 2>/dev/null || :
mv ${OUTPUTS_SINCE}.next ${OUTPUTS_SINCE}`);
  const paths = found
    .toString()
    .split("\0")
    .slice(0, -1)
    .map((path) => path.slice(2));
  return paths.toSorted((a, b) => Number(isImageName(b)) - Number(isImageName(a))).slice(0, MAX_OUTPUTS);
}
