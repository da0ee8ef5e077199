import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import type { Repository } from "../../base/git/repository.ts";
import { gitFields, gitText, runGit } from "../../base/git/run.ts";

const MAX_NAME_CHARS = 200;

/** A COMMIT may create a branch, or extend one that is at the base and in no one's use. Gives its tip, if it exists. */
export async function requireFreeBranch(
  repository: Repository,
  name: string,
  base: string | null,
): Promise<string | null> {
  await requireBranchName(repository, name);
  const format = "--format=%(refname:lstrip=2) %(objectname) %(symref)";
  const [listed, inUse] = await Promise.all([
    gitText(repository, ["for-each-ref", format, "refs/heads"]),
    branchesInUse(repository),
  ]);
  // Some file systems take names that differ only in case for the same branch.
  const folded = `${name.toLowerCase()}/`;
  if (inUse.some((branch) => `${branch.toLowerCase()}/` === folded)) {
    throw new PatchgateError(
      "WORKSPACE_PRECONDITION_FAILED",
      `The branch ${name} is checked out, or is being rebased or bisected.`,
      "Name another branch. To commit on the checkout's own branch, APPLY the proposal, and COMMIT it without naming one.",
      { branch: name },
    );
  }
  let tip: string | null = null;
  for (const [branch = "", oid = "", target] of listed.split("\n").map((line) => line.split(" "))) {
    const other = `${branch.toLowerCase()}/`;
    if (branch === name && !target) tip = oid;
    else if (other.startsWith(folded) || folded.startsWith(other)) {
      throw badName(
        name,
        target ? `${branch} is an alias of ${target}` : `the branch ${branch} is in its way`,
      );
    }
  }
  if (tip !== null && tip !== base) throw branchMoved(name, tip, base);
  return tip;
}

export function branchMoved(branch: string, tip: string | null, base: string | null): PatchgateError {
  const name = (commit: string | null): string => commit?.slice(0, 12) ?? "no commit";
  return new PatchgateError(
    "BASE_MOVED",
    `The branch ${branch} is at ${name(tip)}, and the proposal needs it at ${name(base)}.`,
    "Name a new branch. To add to this one, build on the proposal that was committed to it last, or rebase a child of that proposal.",
    { branch, branch_head: tip, base_head: base },
  );
}

async function requireBranchName(repository: Repository, name: string): Promise<void> {
  const isPlain = name.length <= MAX_NAME_CHARS && !/^(-|refs\/|(HEAD|@)$)|\p{C}/u.test(name);
  const check = ["check-ref-format", `refs/heads/${name}`];
  if (isPlain && (await runGit(repository, check, { accept: [1] })).exitCode === 0) return;
  throw badName(name, "it is not a plain branch name");
}

function badName(name: string, reason: string): PatchgateError {
  const message = `The branch cannot be called ${JSON.stringify(name.slice(0, MAX_NAME_CHARS))}: ${reason}.`;
  return new PatchgateError("INVALID_ARGUMENT", message, "Give another name, such as fix/typo.");
}

/** During a rebase or a bisect HEAD is detached, and one of these names the branch to go back to. */
const RETURN_TO = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];

async function branchesInUse(repository: Repository): Promise<string[]> {
  const fields = await gitFields(repository, ["worktree", "list", "--porcelain", "-z"]);
  const linked = join(repository.commonDir, "worktrees");
  const gitDirs = [
    repository.commonDir,
    ...(existsSync(linked) ? readdirSync(linked) : []).map((name) => join(linked, name)),
  ];
  const files = gitDirs.flatMap((gitDir) => RETURN_TO.map((file) => join(gitDir, file)));
  return [
    ...fields.flatMap((field) => /^branch (.*)/.exec(field)?.[1] ?? []),
    ...files.filter((file) => existsSync(file)).map((file) => readFileSync(file, "utf8").trim()),
  ].map((ref) => ref.replace(/^refs\/heads\//, ""));
}
