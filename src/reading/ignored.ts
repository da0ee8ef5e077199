import { gitRecords } from "../base/git/records.ts";
import type { Repository } from "../base/git/repository.ts";
import { gitFields } from "../base/git/run.ts";

/** The first of these paths that git's ignore rules cover, whether or not it exists. */
export async function firstIgnored(
  repository: Repository,
  paths: readonly string[],
): Promise<string | undefined> {
  const ignored = gitRecords(repository, ["check-ignore", "--no-index", "--stdin", "-z"], {
    separator: "\0",
    // This command refuses literal pathspecs. After `./`, a colon is no magic.
    env: { GIT_LITERAL_PATHSPECS: "0" },
    input: paths.map((path) => `./${path}\0`).join(""),
    accept: [1],
  });
  for await (const path of ignored) return path.slice(2);
  return undefined;
}

/** What is on disk and ignored. A folder ends in a slash, and is not entered. */
export function listIgnored(repository: Repository, signal: AbortSignal): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  return gitFields(repository, args, { signal });
}
