import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { unpackTar, type ParsedTarEntryWithData } from "modern-tar";
import { shellCommand } from "../../base/shell.ts";
import { unsafePathReason } from "../../patch/path-rules.ts";
import { hasPlainParents, inspect, removeTree } from "../../worktree/files.ts";
import type { Copy } from "./copy.ts";
import { TREE } from "./layout.ts";
import { FOLDER } from "./manifest.ts";
import type { Shell } from "./shell.ts";
import { survey } from "./survey.ts";

/** As many as one `tar` is given. BusyBox's cannot read names from a file. */
const BATCH = 200;

/** Packs those of the paths that exist. GNU's tar would take a backslash in a name for an escape. */
function packScript(paths: readonly string[]): string {
  return `cd ${TREE}
for pg_path in ${shellCommand(paths.map((path) => `./${path}`))}; do
  if [ -e "$pg_path" ] || [ -h "$pg_path" ]; then set -- "$@" "$pg_path"; fi
done
[ $# = 0 ] || TAR_OPTIONS=--no-unquote tar -c -f - "$@"`;
}

/** Repeats in the worktree what happened to the files that we sent. */
export async function bringBackTouched(copy: Copy): Promise<void> {
  const { shell } = copy.container;
  const { root, manifest } = copy.contents;
  const touched = await survey(shell, manifest);
  const files: string[] = [];
  for (const [path, kind] of touched) {
    if (path === "." || !hasPlainParents(root, path)) continue;
    const wasFolder = manifest.get(path) === FOLDER;
    if (kind === "file") files.push(path);
    else if (kind === "nothing" || !wasFolder) await removeTree(join(root, path));
  }
  await bringBack(shell, root, files);
  copy.touched = touched;
}

/** Gives the paths that were left behind, because no file on this machine should have such a name. */
export async function bringBackNew(shell: Shell, root: string, strays: readonly string[]): Promise<string[]> {
  const files = strays.filter((path) => !path.endsWith("/"));
  const isSafe = (path: string): boolean => unsafePathReason(path) === undefined;
  await bringBack(shell, root, files.filter(isSafe));
  return files.filter((path) => !isSafe(path));
}

/** The archive comes from where the code under test has run. Only what we asked for is taken from it. */
async function bringBack(shell: Shell, root: string, paths: readonly string[]): Promise<void> {
  const plain = (name = ""): string => name.replace(/^\.\//, "");
  for (let start = 0; start < paths.length; start += BATCH) {
    const batch = paths.slice(start, start + BATCH);
    const archive = await shell.run(packScript(batch));
    const entries = archive.length > 0 ? await unpackTar(archive, { strict: true }) : [];
    const byName = new Map(entries.map((entry) => [plain(entry.header.name), entry]));
    for (const path of batch) {
      const entry = byName.get(path);
      await place(
        root,
        path,
        entry?.header.type === "link" ? byName.get(plain(entry.header.linkname)) : entry,
      );
    }
  }
}

/** Never writes through a link. A pipe or a socket leaves nothing in its place. */
async function place(root: string, path: string, entry: ParsedTarEntryWithData | undefined): Promise<void> {
  if (!hasPlainParents(root, path)) return;
  const file = join(root, path);
  const { type, mode = 0, linkname = "" } = entry?.header ?? {};
  const content = type === "symlink" ? Buffer.from(linkname) : (entry?.data ?? Buffer.alloc(0));
  const isExecutable = (mode & 0o100) !== 0;
  const before = inspect(file);
  const hasMode = process.platform === "win32" || ((before?.mode ?? 0) & 0o100) === (mode & 0o100);
  if (type === "file" && before?.isFile() && hasMode && fs.readFileSync(file).equals(content)) return;
  await removeTree(file);
  if (type !== "file" && type !== "symlink") return;
  fs.mkdirSync(dirname(file), { recursive: true });
  if (type === "file") fs.writeFileSync(file, content, { flag: "wx", mode: isExecutable ? 0o755 : 0o644 });
  else if (process.platform !== "win32") fs.symlinkSync(linkname, file);
  // Git on Windows keeps a tracked link as a file that holds its target. A new one would pass for text.
  else if (before) fs.writeFileSync(file, content, { flag: "wx" });
}
