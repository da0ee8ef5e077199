import { randomUUID } from "node:crypto";
import { borrowGit } from "./kept.ts";
import { GitError, type GitTarget } from "./run.ts";

interface Question {
  /** For `git diff-tree -z`. A `--format` must begin with `%H`. */
  options: readonly string[];
  config?: readonly string[];
  commit: string;
  /** The commit to compare with, in place of its parent. Git remembers it, so give one always or never with these options. */
  against?: string;
}

/** What `git diff-tree` prints of a commit after its id, from a process that is kept. */
export async function diffCommit(
  target: GitTarget,
  { options, config, commit, against }: Question,
): Promise<Buffer> {
  const args = ["diff-tree", "--stdin", "--always", "--root", "-z", ...options];
  const git = borrowGit(target, args, config);
  // Git repeats a line that names no object, and so marks the end of its answer.
  const end = Buffer.from(`end ${randomUUID()}\n`);
  const chunks: Buffer[] = [];
  let tail = Buffer.alloc(0);
  let bytes = Infinity;
  let onData = (_chunk: Buffer): void => undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      onData = (chunk) => {
        chunks.push(chunk);
        tail = Buffer.concat([tail, chunk.subarray(-end.length)]).subarray(-end.length);
        if (tail.equals(end)) resolve();
      };
      git.stdout.on("data", onData);
      git.ended.then(() => reject(new GitError(target, args, "it ended early")), reject);
      git.stdin.write(`${commit}${against ? ` ${against}` : ""}\n${end.toString()}`);
    });
    const output = Buffer.concat(chunks.splice(0)).subarray(0, -end.length);
    // Git passes over a commit that it lacks.
    if (output.toString("latin1", 0, commit.length) !== commit)
      throw new GitError(target, args, `bad object ${commit}`);
    bytes = output.length;
    return output.subarray(commit.length + 1);
  } finally {
    git.stdout.off("data", onData);
    git.giveBack(bytes);
  }
}
