import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { PatchgateError, type Hint } from "../errors.ts";
import { ownerStep } from "../next-step.ts";
import { shellCommand } from "../shell.ts";
import { keptAnswers } from "./head-stamp.ts";
import { askGit, gitText, runGit, type GitTarget } from "./run.ts";

/** The user's repository, as it stood when it was opened. */
export interface Repository extends GitTarget {
  /** The real path of the top level. */
  root: string;
  gitDir: string;
  /** Differs from `gitDir` in a linked worktree. */
  commonDir: string;
  objectFormat: "sha1" | "sha256";
  /** Null when the branch is unborn. */
  head: string | null;
}

interface NoRepository {
  reason: string;
  hint: Hint;
}

const VERIFY_HEAD = ["--quiet", "--verify", "HEAD^{commit}"];

/** The repository that holds `folder`, or git's reason why there is none. */
export async function findRepository(folder: string): Promise<Repository | NoRepository> {
  if (!existsSync(folder)) return { reason: "the folder does not exist", hint: "Check the path." };
  const facts = ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
  const { stdout, stderr, exitCode } = await runGit(
    { cwd: folder },
    ["rev-parse", "--path-format=absolute", ...facts, ...VERIFY_HEAD],
    { accept: [1, 128] },
  );
  if (exitCode === 128)
    return {
      reason: stderr.replace(/^fatal: |\nTo add an exception[^]*/g, ""),
      hint: remedyFor(folder, stderr),
    };
  const [top = "", gitDir = "", commonDir = "", format, head] = stdout.toString().split("\n");
  const root = realpathSync.native(top);
  const objectFormat = format === "sha256" ? format : "sha1";
  return { root, cwd: root, workTree: root, gitDir, commonDir, objectFormat, head: head || null };
}

/** `git init` is advised only where git finds no repository at all. Anywhere else it would hide the real one. */
function remedyFor(folder: string, stderr: string): Hint {
  const foreign = /dubious ownership in repository at '(.*)'/.exec(stderr)?.[1];
  if (foreign !== undefined) {
    const trust = shellCommand(["git", "config", "--global", "--add", "safe.directory", foreign]);
    return ["Another user owns it.", ownerStep(trust, "trust that user's hooks and settings")];
  }
  if (stderr.includes("must be run in a work tree"))
    return "Use a checkout: this is a bare repository or a git dir.";
  const inFolder = (command: string): string => shellCommand(["git", "-C", folder, command]);
  return stderr.includes("not a git repository (or any")
    ? ["Use your project's folder.", ownerStep(inFolder("init"), "start a repository in this one instead")]
    : ownerStep(inFolder("status"), "see what keeps git from opening it");
}

const lastOpened = new Map<string, Repository>();
const keptRepository = keptAnswers<Repository>();
const keptHead = keptAnswers<string>();
const keptBranch = keptAnswers<string>();

/** Opens the repository whose top level is exactly `root`. */
export async function openRepository(root: string): Promise<Repository> {
  const last = lastOpened.get(root);
  const repository = await (last ? keptRepository(last, () => openAnew(root)) : openAnew(root));
  lastOpened.set(root, repository);
  return { ...repository };
}

/** Where the repository keeps its files. It blocks, unless this process has opened the repository before. */
export function foldersOf(root: string): Pick<Repository, "root" | "gitDir" | "commonDir"> {
  const known = lastOpened.get(root);
  if (known) return known;
  const folders = askGit({ cwd: root }, [
    "rev-parse",
    "--path-format=absolute",
    "--git-dir",
    "--git-common-dir",
  ]);
  const [gitDir = "", commonDir = ""] = folders.split("\n");
  return { root, gitDir, commonDir };
}

async function openAnew(root: string): Promise<Repository> {
  const found = await findRepository(root);
  if ("root" in found && found.root === root) return found;
  const { reason, hint } =
    "root" in found
      ? {
          reason: `it lies inside ${found.root}`,
          hint: `Use ${found.root} as the workspace. allowed_paths can then hold a change to this folder.`,
        }
      : found;
  const isElsewhere = "root" in found || /^(?:not a git repository|the folder does not)/.test(reason);
  const message = isElsewhere
    ? `${root} is not the top level of a git repository: ${reason}.`
    : `Git will not open ${root}: ${reason}.`;
  throw new PatchgateError("WORKSPACE_PRECONDITION_FAILED", message, hint, { root });
}

export async function readHead(repository: Repository): Promise<string | null> {
  return (
    (await keptHead(repository, () => gitText(repository, ["rev-parse", ...VERIFY_HEAD], { accept: [1] }))) ||
    null
  );
}

/** Null on a detached HEAD. */
export async function readBranch(repository: Repository): Promise<string | null> {
  return (await keptBranch(repository, () => gitText(repository, ["branch", "--show-current"]))) || null;
}

const OPERATION_MARKERS = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
  BISECT_LOG: "bisect",
};

export function operationUnderWay(repository: Repository): string | undefined {
  const exists = (name: string): boolean => existsSync(join(repository.gitDir, name));
  const isInReftable = (marker: string): boolean =>
    marker.endsWith("_HEAD") &&
    exists("reftable") &&
    askGit(repository, ["show-ref", "--verify", marker]) !== "";
  return Object.entries(OPERATION_MARKERS).find(([marker]) => exists(marker) || isInReftable(marker))?.[1];
}

/** Whether `commit` is in the history of `tip`. One that git has pruned is not. */
export async function isInHistory(git: GitTarget, commit: string, tip: string | null): Promise<boolean> {
  if (tip === null || tip === commit) return tip === commit;
  return (
    (await runGit(git, ["merge-base", "--is-ancestor", commit, tip], { accept: [1, 128] })).exitCode === 0
  );
}
