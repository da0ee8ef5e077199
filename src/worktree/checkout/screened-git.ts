import { existsSync, linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gitText, runGit } from "../../base/git/run.ts";
import { readIfPresent } from "../files.ts";
import { writeGitDir, type OwnGit } from "./git-dir.ts";
import { INNER_CONFIG, lendIndex } from "./inner-git.ts";
import type { Source } from "./source.ts";

/** Each new tree adds a small pack, and git opens them all. */
const MAX_PACKS = 32;

/**
 * Gives a checkout a `.git` folder that borrows nothing. It has one commit, of the screened tree, and only objects of
 * screened trees, so that `git status` and `git diff` work while no hidden file and no history can be read.
 */
export async function writeScreenedGit(git: OwnGit, source: Source, head: string): Promise<void> {
  const packs = packsOf(git);
  const gitDir = join(git.workTree, ".git");
  writeGitDir(gitDir, source, { head, config: INNER_CONFIG });
  rmSync(join(gitDir, "shallow"), { force: true });
  mkdirSync(join(gitDir, "objects", "pack"));
  for (const name of readdirSync(packs)) linkSync(join(packs, name), join(gitDir, "objects", "pack", name));
  await lendIndex(git, gitDir);
}

function packsOf({ gitDir }: OwnGit): string {
  return join(gitDir, "screened-packs");
}

/** Makes a commit of a screened tree, and packs what was not packed before. It looks at no file, and not at the index. */
export async function packScreened(git: OwnGit, tree: string): Promise<string> {
  const packs = packsOf(git);
  const note = join(git.gitDir, "screened-head");
  const [packedTree, packedCommit] = readIfPresent(note)?.toString().split(" ") ?? [];
  if (packedTree === tree && packedCommit) return packedCommit;
  const commit = await gitText(git, ["commit-tree", "--no-gpg-sign", "-m", "Start", `${tree}^{tree}`], {
    config: ["user.name=Patchgate", "user.email=patchgate@localhost"],
  });
  const addsToPacks = existsSync(packs) && readdirSync(packs).length < MAX_PACKS * 2;
  if (!addsToPacks) rmSync(packs, { recursive: true, force: true });
  mkdirSync(packs, { recursive: true });
  // A pack that is not thin holds the base of each of its deltas, so nothing of another object gets into it.
  await runGit(
    git,
    ["pack-objects", "-q", "--revs", "--window=0", "--missing=allow-any", join(packs, "pack")],
    {
      input: `${commit}\n${addsToPacks ? `^${packedTree}^{tree}\n` : ""}`,
      config: ["pack.compression=1", "pack.useSparse=false", "pack.useBitmaps=false"],
    },
  );
  writeFileSync(note, `${tree} ${commit}`);
  return commit;
}
