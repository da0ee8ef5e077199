import { lstatSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { MODE } from "../../base/tree.ts";
import { treeish } from "../../base/git/private-store.ts";
import { gitFields, gitText } from "../../base/git/run.ts";
import { allCheckouts, type Checkout } from "./checkout.ts";
import { hasPlainParents, inspect } from "../files.ts";
import { areFew } from "../pathspecs.ts";
import { postdateIndex, withScratchIndex, type OwnGit } from "./git-dir.ts";
import { asArguments, WITHOUT_LFS } from "./source.ts";
import { fromRaw, listFiles, onDisk, stage, toRaw, updateIndex, type RawPath } from "./staging.ts";

export async function changedPaths(top: Checkout, sealFile: string, config: string[]): Promise<string[]> {
  const paths: string[][] = [];
  for (const checkout of allCheckouts(top).filter(({ path }) => isFolder(top.git, path))) {
    const files = await modifiedFiles(checkout, sealFile, config);
    paths.push(files.map((file) => posix.join(checkout.path, fromRaw(file))));
  }
  return paths.flat();
}

/** Writes the files as a tree. `staysOut` is asked about each new file, by its path from the top level. */
export async function capture(
  checkout: Checkout,
  sealFile: string,
  staysOut: (path: string) => boolean,
): Promise<string> {
  const { git, source, record } = checkout;
  const [modified, others] = await Promise.all([
    modifiedFiles(checkout, sealFile),
    listFiles(git, ["--others", "--exclude-standard"]),
  ]);
  const added = others.filter((path) => !staysOut(posix.join(checkout.path, fromRaw(path))));

  // Work in a submodule or a new nested repository cannot be proposed. It shows as a changed submodule, so that
  // the policy refuses it by name and it is not dropped in silence.
  const nested = added.filter((path) => path.endsWith("/")).map((folder) => folder.slice(0, -1));
  for (const name of Object.keys(record.gitlinks).filter((name) => isFolder(git, name))) {
    const submodule = checkout.submodules.find(({ path }) => path === posix.join(checkout.path, name));
    const isChanged = submodule
      ? (await capture(submodule, sealFile, staysOut)) !== (await originalTree(submodule))
      : readdirSync(join(git.workTree, name)).length > 0;
    if (isChanged) nested.push(toRaw(name));
  }
  const gitlinks = nested.map((path) => `${MODE.submodule} ${treeish(source.repository, null)}\t${path}`);

  return withScratchIndex(git, async (scratch) => {
    // The top level's withheld files are still part of its tree. A submodule's tree is only compared, without them.
    if (checkout.path === "") await updateIndex(scratch, ["--index-info"], record.withheld.entries);
    // A changed LFS file is stored as it is. A new pointer would name content that goes away with the worktree.
    await stage(
      scratch,
      [...modified, ...added.filter((path) => !path.endsWith("/"))],
      asArguments(WITHOUT_LFS),
    );
    await updateIndex(scratch, ["--index-info"], gitlinks);
    return gitText(scratch, ["write-tree", "--missing-ok"]);
  });
}

function originalTree({ git, record }: Checkout): Promise<string> {
  return gitText(git, ["rev-parse", `${record.tree}^{tree}`]);
}

export function isFolder({ workTree }: OwnGit, path: string): boolean {
  return hasPlainParents(workTree, path) && inspect(join(workTree, path))?.isDirectory() === true;
}

/** The tracked files that differ. A submodule counts only when its folder is gone: its `.git` is not trusted. */
async function modifiedFiles(
  { git, record }: Checkout,
  sealFile: string,
  config: string[] = [],
): Promise<RawPath[]> {
  // This look is quicker, as it uses every core, but it also lists the files that were only touched.
  const touched = await gitFields(git, ["diff-files", "--name-only", "-z", "--ignore-submodules=dirty"]);
  if (touched.length === 0) return [];
  const onlyModified = ["--modified", "--", ...(areFew(touched) ? touched : [])];
  const submodules = new Set(
    Object.keys(record.gitlinks)
      .filter((name) => isFolder(git, name))
      .map(toRaw),
  );
  const modified = (await listFiles(git, onlyModified, config)).filter((path) => !submodules.has(path));

  // A blob that its own attributes would convert, such as one with CRLF under `text`, differs whenever git looks at
  // its content. It counts only if the file was touched, or is not the one that git wrote.
  const sealedAt = lstatSync(sealFile, { bigint: true, throwIfNoEntry: false })?.mtimeNs ?? 0n;
  const isTouched = (path: RawPath): boolean =>
    !inspect(onDisk(git, path)) || lstatSync(onDisk(git, path), { bigint: true }).ctimeNs > sealedAt;
  if (modified.every(isTouched)) return modified;
  const replaced = await withScratchIndex(git, async (scratch, index) => {
    postdateIndex(index);
    return new Set(await listFiles(scratch, onlyModified, config));
  });
  return modified.filter((path) => isTouched(path) || replaced.has(path));
}
