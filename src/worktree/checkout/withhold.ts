import { MODE } from "../../base/tree.ts";
import { gitText, runGit } from "../../base/git/run.ts";
import { withoutIndex, withScratchIndex, type OwnGit } from "./git-dir.ts";
import type { CheckoutRecord } from "./record.ts";
import { fromRaw, updateIndex, type RawPath } from "./staging.ts";

/** The path in a line for `update-index --index-info`. */
export const pathOf = (line: RawPath): RawPath => line.slice(line.indexOf("\t") + 1);

/** The tree of `commit` without its withheld entries. Given what a checkout `held`, it looks only at what differs. */
export async function withhold(
  git: OwnGit,
  commit: string,
  isWithheld: (path: string) => boolean,
  held: CheckoutRecord | undefined,
): Promise<Pick<CheckoutRecord, "tree" | "withheld">> {
  const before = held?.withheld;
  if (held?.withheld.from === commit) return held;
  const lines = before ? await changedEntries(git, before.from, commit) : await allEntries(git, commit);
  const found = lines.filter((line) =>
    isWithheld(fromRaw(pathOf(line)) + (line.startsWith(MODE.submodule) ? "/" : "")),
  );
  const byPath = new Map([...(before?.entries ?? []), ...found].map((line) => [pathOf(line), line]));
  const entries = [...byPath.values()].filter((line) => !line.startsWith("000000"));
  const withheld = { from: commit, entries };
  if (entries.length === 0) return { tree: commit, withheld };
  return withScratchIndex(git, async (scratch) => {
    await runGit(scratch, ["read-tree", commit]);
    const removals = entries.map((line) => line.replace(/^\d+/, "0"));
    await updateIndex(scratch, ["--index-info"], removals);
    return { tree: await gitText(scratch, ["write-tree", "--missing-ok"]), withheld };
  });
}

async function allEntries(git: OwnGit, commit: string): Promise<RawPath[]> {
  const { stdout } = await runGit(git, ["ls-tree", "-r", "-z", commit]);
  return stdout.toString("latin1").split("\0").slice(0, -1);
}

/** As they are in `to`. The mode of a removed entry is 000000. */
async function changedEntries(git: OwnGit, from: string, to: string): Promise<RawPath[]> {
  const args = ["diff-tree", "-r", "-z", "--ignore-submodules=none", from, to];
  const { stdout } = await runGit(withoutIndex(git), args);
  const changes = stdout.toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g);
  return Array.from(changes, ([, mode, oid, path]) => `${mode} ${oid}\t${path}`);
}
