import { clip } from "../base/text.ts";
import { gitRecords } from "../base/git/records.ts";
import { redact } from "../base/secrets/scan.ts";
import { withoutSettings } from "./commit-files.ts";
import { pathspecOf } from "./paths.ts";
import type { CommitSummary } from "./results.ts";
import type { ReadSource } from "./source.ts";

interface Commit {
  commit: string;
  parents: string[];
  author: string;
  date: string;
  /** Redacted. */
  message: string;
}

interface LogOptions {
  path?: string;
  skip?: number;
  count: number;
}

/** Far more than is ever shown of a message, so a secret that this limit cuts in two is never in the shown part. */
const RECORD_BYTES = 256 * 1024;

/** Newest first, and back to the start of a range. */
export async function readCommits(
  source: ReadSource,
  { path = "", skip = 0, count }: LogOptions,
): Promise<Commit[]> {
  if (source.commit === null) return [];
  const format = ["-z", "--format=%H%n%P%n%an%n%aI%n%B", "--encoding=UTF-8", "--no-show-signature"];
  const args = [
    "log",
    ...format,
    `--skip=${skip}`,
    `--max-count=${count}`,
    source.commit,
    ...(source.from === undefined ? [] : [`^${source.from}`]),
    ...pathspecOf(path),
  ];
  const options = { separator: "\0", maxBytes: RECORD_BYTES, signal: source.signal } as const;
  const commits: Commit[] = [];
  for await (const record of gitRecords(withoutSettings(source.store), args, options)) {
    const [commit = "", parents = "", author = "", date = "", ...message] = (await redact(record)).split(
      "\n",
    );
    commits.push({
      commit,
      parents: parents.split(" ").filter(Boolean),
      author: clip(author, 100),
      date,
      message: message.join("\n").trim(),
    });
  }
  return commits;
}

export function summarizeCommit({ commit, author, date, message }: Commit): CommitSummary {
  return { commit, author, date, subject: clip(message.split("\n", 1)[0] ?? "", 200) };
}
