import { join } from "node:path";
import { PatchgateError, type Hint } from "../../base/errors.ts";
import type { CommitRecord, Proposal } from "../../base/db/proposals.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { GitError, gitText } from "../../base/git/run.ts";
import { runCommitHooks } from "./hooks.ts";
import { copyObjects, deliverCommit } from "./journal/objects.ts";
import type { Write } from "./journal/write.ts";

const MAX_MESSAGE_CHARS = 20_000;

export function cleanMessage(raw: string): string {
  const message = raw.replaceAll("\r\n", "\n").trim();
  if (message.length > MAX_MESSAGE_CHARS) {
    const problem = `The commit message is longer than ${MAX_MESSAGE_CHARS} characters.`;
    throw new PatchgateError("LIMIT_EXCEEDED", problem, "Shorten it.");
  }
  if (message !== "" && !/[^\P{Cc}\n\t]/u.test(message)) return message;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    "The commit message is empty or holds a control character.",
    "Give a subject line and, after a blank line, an optional body.",
  );
}

interface Order {
  message: string;
  withHooks: boolean;
  signal: AbortSignal;
}

/** Makes the commit with the user's identity and key, and puts it into their repository. No ref points to it yet. */
export async function createCommit(
  write: Write,
  store: PrivateStore,
  proposal: Proposal,
  { message, withHooks, signal }: Order,
): Promise<Omit<CommitRecord, "branch" | "route">> {
  const { repository } = store;
  const { base, tree } = proposal;
  try {
    if (withHooks) await copyObjects(write, store, tree, base);
    const text = withHooks ? await runCommitHooks(write, repository, proposal, message, signal) : message;
    const signed =
      (await gitText(repository, ["config", "--type=bool", "--default=false", "commit.gpgSign"])) === "true";
    const commit_sha = await write.git(
      repository,
      // Unlike `git commit`, commit-tree signs only when it is told to.
      ["commit-tree", ...(signed ? ["--gpg-sign"] : []), ...(base === null ? [] : ["-p", base]), tree],
      {
        input: `${text}\n`,
        config: ["i18n.commitEncoding=UTF-8"],
        env: { GIT_OBJECT_DIRECTORY: join(store.gitDir, "objects") },
        signal,
      },
    );
    await deliverCommit(write, store, commit_sha, base);
    return { commit_sha, signed, hooks_ran: withHooks, ...(text !== message && { asked_message: message }) };
  } catch (error) {
    throw commitFailed(error);
  }
}

function commitFailed(cause: unknown): unknown {
  if (!(cause instanceof PatchgateError) || cause.code === "COMMIT_FAILED") return cause;
  const failed = (message: string, fix: Hint): PatchgateError =>
    new PatchgateError(
      "COMMIT_FAILED",
      message,
      [fix, "The files stay, so COMMIT can be repeated."].flat(),
      {},
      { cause },
    );
  if (!(cause instanceof GitError)) return failed(cause.message, [cause.hint, ...cause.next]);
  if (/identity unknown|empty ident|no (email|name) was given|auto-detect/i.test(cause.stderr)) {
    return failed("Git has no identity to commit with.", "Set user.name and user.email with `git config`.");
  }
  if (
    /no space left|out of diskspace|quota exceeded|permission (denied|for adding)|read-only file/i.test(
      cause.stderr,
    )
  ) {
    return failed(
      cause.message,
      "Check the free space and the permissions of the repository and the state directory.",
    );
  }
  const isSigning = cause.message.startsWith("git commit-tree") && /sign|gpg|ssh|key/i.test(cause.stderr);
  return failed(cause.message, isSigning ? "Check that signing works without a prompt." : cause.hint);
}
