import { borrowGit } from "./kept.ts";
import { GitError, type GitTarget } from "./run.ts";

export interface GitObject {
  oid: string;
  content: Buffer;
}

export interface CatFile {
  /** Undefined when the object is missing. Objects written after the start are found too. */
  read(name: string): Promise<GitObject | undefined>;
  close(): void;
}

interface Request {
  resolve(object: GitObject | undefined): void;
  reject(error: Error): void;
}

const ARGS = ["cat-file", "--batch"];

/** One `git cat-file --batch` process. Requests are pipelined, and git answers them in order. */
export function openCatFile(target: GitTarget): CatFile {
  const git = borrowGit(target, ARGS);
  const requests: Request[] = [];
  let failure: Error | undefined;
  let bytes = 0;
  const onData = splitAnswers((object) => {
    bytes += object?.content.length ?? 0;
    requests.shift()?.resolve(object);
  });
  git.stdout.on("data", onData);
  const fail = (error: Error): void => {
    failure = error;
    for (const request of requests.splice(0)) request.reject(error);
  };
  git.ended.then(() => fail(new GitError(target, ARGS, "it was closed")), fail);
  return {
    read: (name) =>
      new Promise((resolve, reject) => {
        if (failure) throw failure;
        requests.push({ resolve, reject });
        git.stdin.cork();
        git.stdin.write(`${name}\n`);
        process.nextTick(() => git.stdin.uncork());
      }),
    close() {
      // One that still owes answers gives them before it ends.
      const isFree = requests.length === 0 && !failure;
      if (isFree) git.stdout.off("data", onData);
      failure ??= new GitError(target, ARGS, "it was closed");
      git.giveBack(isFree ? bytes : Infinity);
    },
  };
}

/** An answer is `<oid> <type> <size>\n<content>\n`, or `<name> missing\n`. Each byte is copied once. */
function splitAnswers(onAnswer: (object: GitObject | undefined) => void): (chunk: Buffer) => void {
  let header = "";
  let pending: { oid: string; body: Buffer; filled: number } | undefined;
  return (chunk) => {
    for (let at = 0; at < chunk.length;) {
      if (pending) {
        const copied = chunk.copy(pending.body, pending.filled, at);
        at += copied;
        pending.filled += copied;
        if (pending.filled < pending.body.length) return;
        onAnswer({ oid: pending.oid, content: pending.body.subarray(0, -1) });
        pending = undefined;
        continue;
      }
      const newline = chunk.indexOf("\n", at);
      header += chunk.toString("latin1", at, newline < 0 ? undefined : newline);
      if (newline < 0) return;
      at = newline + 1;
      const [oid = "", , size] = header.split(" ");
      header = "";
      if (size === undefined) onAnswer(undefined);
      else pending = { oid, body: Buffer.allocUnsafe(Number(size) + 1), filled: 0 };
    }
  };
}
