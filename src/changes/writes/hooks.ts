import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { runGitApart } from "../../base/git/apart.ts";
import { tempPrefix } from "../../base/git/index-lock.ts";
import type { Repository } from "../../base/git/repository.ts";
import { gitFields, GitError, type GitOptions } from "../../base/git/run.ts";
import { redact } from "../../base/secrets/scan.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import { refusePaths } from "../proposals/gates.ts";
import { editedSinceApply } from "./targets.ts";
import type { Write } from "./journal/write.ts";

/**
 * Runs the hooks that precede a commit, on a private index that holds the candidate, and returns the message as
 * they leave it. A hook that fails or changes the tree stops the commit.
 */
export async function runCommitHooks(
  write: Write,
  repository: Repository,
  proposal: Proposal,
  message: string,
  signal: AbortSignal,
): Promise<string> {
  const env = {
    GIT_INDEX_FILE: `${tempPrefix(repository.gitDir, write.intent.token)}.hooks`,
    GIT_EDITOR: ":",
  };
  const messageFile = join(write.scratch, "COMMIT_EDITMSG");
  mkdirSync(write.scratch, { recursive: true });
  writeFileSync(messageFile, `${message}\n`);
  await write.git(repository, ["read-tree", proposal.tree], { env });
  await write.git(repository, ["update-index", "-q", "--refresh"], { env, accept: [1] });

  const hooks = {
    "pre-commit": [],
    "prepare-commit-msg": [messageFile, "message"],
    "commit-msg": [messageFile],
  };
  for (const [name, args] of Object.entries(hooks)) {
    await runHook(write, repository, name, args, { env, signal }).catch(async (error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      const hint =
        "There is no commit, and the applied files stay. Fix what the hook reports, then COMMIT again.";
      throw new PatchgateError(
        "COMMIT_FAILED",
        `The ${name} hook failed: ${await redact(error.stderr)}`,
        hint,
      );
    });
  }

  const staged = await gitFields(repository, ["diff-index", "--cached", "--name-only", "-z", proposal.tree], {
    env,
  });
  refusePaths(
    "COMMIT_FAILED",
    [...new Set([...staged, ...(await editedSinceApply(write.context.db, repository, proposal))])],
    "A hook changed the tree that was reviewed",
    "There is no commit, and the files stay as the hook left them. Commit them by hand, or restore them and propose the hook's result.",
  );
  const amended = readFileSync(messageFile, "utf8").trim();
  if (amended !== "") return amended;
  throw new PatchgateError(
    "COMMIT_FAILED",
    "A hook emptied the message.",
    "There is no commit. Check the hook.",
  );
}

const POST_COMMIT_MS = 15_000;

/** As in git, the commit stands whatever this hook does. It runs once the index is free. */
export async function runPostCommit(root: string): Promise<void> {
  const options = { hooks: true, signal: AbortSignal.timeout(POST_COMMIT_MS) };
  await runGitApart({ cwd: root }, ["hook", "run", "--ignore-missing", "post-commit"], options).catch(
    () => undefined,
  );
}

function runHook(
  write: Write,
  repository: Repository,
  name: string,
  args: string[],
  options: GitOptions,
): Promise<string> {
  // Git finds the repository by itself, so that the hook inherits no GIT_DIR that `git commit` would not give it.
  return write.git({ cwd: repository.root }, ["hook", "run", "--ignore-missing", name, "--", ...args], {
    ...options,
    hooks: true,
  });
}
