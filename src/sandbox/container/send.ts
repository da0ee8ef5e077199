import { gzipSync } from "node:zlib";
import { packTar, type TarEntry } from "modern-tar";
import { MODE } from "../../base/tree.ts";
import { GIT, RUN, TREE, VOLUME } from "./layout.ts";
import { contentOf, FOLDER, modeOf, pathList, sizeOf, type Contents, type Difference } from "./manifest.ts";
import { INPUT } from "./shell-loop.ts";
import type { Shell } from "./shell.ts";

const ARCHIVE_BYTES = 8 * 1024 * 1024;

/** A step may have made a folder read-only. */
const insisting = (command: string): string =>
  `${command} 2>/dev/null || { chmod -R u+rwX ${TREE}; ${command}; }`;

/** With `-m`, files get the engine's own time, which is what incremental builds there go by. */
const UNPACK = insisting(`tar -x -z -m -o -f ${INPUT} -C ${VOLUME}`);

const REMOVE = `cd ${TREE}\n${insisting(`xargs -0 rm -rf <${INPUT}`)}`;

/**
 * The worktree's own `.git` borrows objects from this machine, so the copy gets a repository with one commit, made
 * from its own files. That sends nothing twice, and shows no history and no file that the worktree leaves out.
 */
const COMMIT = `cd ${TREE}
if command -v git >/dev/null; then (
  export HOME=${RUN} GIT_CONFIG_NOSYSTEM=1 GIT_DEFAULT_REF_FORMAT=files
  if [ ! -d ${GIT} ]; then
    git init -q --template= ${GIT} 2>/dev/null
    printf '[core]\\ncheckStat=minimal\\ntrustctime=false\\nlogAllRefUpdates=false\\nsafecrlf=false\\n[gc]\\nauto=0\\n' >>${GIT}/.git/config
    pg_new=1
  fi
  export GIT_DIR=${GIT}/.git GIT_WORK_TREE=${TREE}
  [ -z "$pg_new" ] || git read-tree --empty
  git update-index -z --force-remove --stdin <${RUN}/removed
  git update-index -z --add --replace --stdin <${RUN}/added
  pg_commit=$(git -c user.name=Patchgate -c user.email=patchgate@localhost commit-tree -m Start "$(git write-tree)")
  git update-ref HEAD "$pg_commit"
  [ -z "$pg_new" ] || git repack -adq --window=0
) fi`;

/** An existing folder is emptied and not replaced, which leaves the tree's top level untouched. */
export const RENEW_GIT = `cd ${TREE}
if [ -d ${GIT} ]; then
  if [ -d .git ] && [ ! -h .git ]; then rm -rf .git/*; else rm -f .git; fi
  mkdir -p .git/objects/info
  echo ${GIT}/.git/objects >.git/objects/info/alternates
  (cd ${GIT}/.git && cp -a HEAD config index refs ${TREE}/.git)
fi`;

export async function removePaths(shell: Shell, paths: readonly string[]): Promise<void> {
  if (paths.length > 0) await shell.run(REMOVE, pathList(paths));
}

/**
 * Makes the copy hold the worktree's files. It also brings up to date the list of them that a survey goes by. Where the
 * copy `hasFile` already, tar replaces it in one go, so that a watcher does not take it for deleted.
 */
export async function sendDifference(
  shell: Shell,
  { root, manifest, untracked }: Contents,
  { remove, send }: Difference,
  hasFile: (path: string) => boolean = () => false,
): Promise<void> {
  const isReplaced = (path: string): boolean => hasFile(path) && (manifest.get(path) ?? FOLDER) !== FOLDER;
  await removePaths(
    shell,
    remove.filter((path) => !isReplaced(path)),
  );
  let entries: TarEntry[] = [folderEntry("tree")];
  let bytes = 0;
  for (const path of send) {
    entries.push(entryOf(root, path, manifest.get(path) ?? FOLDER));
    if ((bytes += 512 + sizeOf(manifest.get(path))) < ARCHIVE_BYTES) continue;
    await unpack(shell, entries);
    [entries, bytes] = [[], 0];
  }
  const added = send.filter((path) => manifest.get(path) !== FOLDER && !untracked.has(path));
  const lists = { removed: remove, added };
  for (const [name, paths] of Object.entries(lists)) {
    entries.push(fileEntry(`run/${name}`, Buffer.from(paths.map((path) => `${path}\0`).join(""))));
  }
  const listed = send.filter((path) => !path.includes("\n")).map((path) => `./${path}\n`);
  entries.push(fileEntry("run/sent", Buffer.from([".\n", ...listed].join(""))));
  const list = `touch ${VOLUME}/paths; sort -u -o ${VOLUME}/paths ${VOLUME}/paths ${RUN}/sent`;
  await unpack(shell, entries, [list, COMMIT].join("\n"));
}

/** Names are relative to the volume. `then` is a script to run afterwards. */
export async function unpack(shell: Shell, entries: readonly TarEntry[], then = ""): Promise<void> {
  await shell.run(`${UNPACK}\n${then}`, gzipSync(await packTar(entries), { level: 1 }));
}

function entryOf(root: string, path: string, entry: string): TarEntry {
  const name = `tree/${path}`;
  const mode = modeOf(entry);
  if (mode === FOLDER) return folderEntry(name);
  const content = contentOf(root, path);
  if (mode !== MODE.symlink) return fileEntry(name, content, mode === MODE.executable ? 0o755 : 0o644);
  return { header: { name, type: "symlink", size: 0, linkname: content.toString() } };
}

export function fileEntry(name: string, body: Buffer, mode = 0o644): TarEntry {
  return { header: { name, size: body.length, mode }, body };
}

function folderEntry(name: string): TarEntry {
  return { header: { name: `${name}/`, type: "directory", size: 0, mode: 0o755 } };
}
