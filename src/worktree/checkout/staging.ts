import { parentFolders } from "../../base/paths.ts";
import { runGit } from "../../base/git/run.ts";
import { inspect } from "../files.ts";
import type { OwnGit } from "./git-dir.ts";

/** A path as latin1, one character for each byte, so that a name which is not UTF-8 survives. */
export type RawPath = string;

export const toRaw = (path: string): RawPath => Buffer.from(path).toString("latin1");
export const fromRaw = (path: RawPath): string => Buffer.from(path, "latin1").toString();

export function onDisk({ workTree }: OwnGit, path: RawPath): Buffer {
  return Buffer.from(`${toRaw(workTree)}/${path}`, "latin1");
}

export async function listFiles(git: OwnGit, options: string[], config: string[] = []): Promise<RawPath[]> {
  const { stdout } = await runGit(git, ["ls-files", "-z", ...options], { config });
  return stdout.toString("latin1").split("\0").slice(0, -1);
}

export async function updateIndex(
  git: OwnGit,
  options: string[],
  lines: RawPath[],
  config: string[] = [],
): Promise<void> {
  if (lines.length === 0) return;
  const input = Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1");
  await runGit(git, ["update-index", "-z", ...options], { input, config });
}

/**
 * Makes the index match the disk at these paths. `git add` is not used, because it runs `git status` inside each
 * submodule, with that repository's own configuration.
 */
export async function stage(git: OwnGit, paths: RawPath[], config: string[] = []): Promise<void> {
  const gone = new Set(paths.filter((path) => isGone(git, path)));
  await updateIndex(git, ["--force-remove", "--stdin"], [...gone], config);
  const present = paths.filter((path) => !gone.has(path));
  await updateIndex(git, ["--add", "--remove", "--replace", "--stdin"], present, config);
}

/** Also when a special file has taken its place, or a link that of a parent. */
function isGone(git: OwnGit, path: RawPath): boolean {
  if (parentFolders(path).some((folder) => !inspect(onDisk(git, folder))?.isDirectory())) return true;
  const stats = inspect(onDisk(git, path));
  return !(stats?.isFile() || stats?.isSymbolicLink() || stats?.isDirectory());
}
