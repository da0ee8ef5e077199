import { MODE } from "../../base/tree.ts";
import { gitText, runGit } from "../../base/git/run.ts";
import { withScratchIndex, type OwnGit } from "./git-dir.ts";
import type { CheckoutRecord } from "./record.ts";
import { fromRaw, updateIndex, type RawPath } from "./staging.ts";
import { ABSENT, differencesBetween, type Difference } from "./tree-changes.ts";

/** The path in a line for `update-index --index-info`. */
export const pathOf = (line: RawPath): RawPath => line.slice(line.indexOf("\t") + 1);

export interface Shown extends Pick<CheckoutRecord, "tree" | "withheld"> {
  /** In which the tree differs from the one that was held. */
  differences: Difference[];
}

/** The tree of `commit` without its withheld entries. Given what a checkout `held`, it looks only at what differs. */
export async function withhold(
  git: OwnGit,
  commit: string,
  isWithheld: (path: string) => boolean,
  held: CheckoutRecord | undefined,
): Promise<Shown> {
  const before = held?.withheld;
  if (held?.withheld.from === commit) return { ...held, differences: [] };
  const changes = before && (await differencesBetween(git, before.from, commit));
  const lines =
    changes?.map(({ to, oid, path }) => `${to} ${oid}\t${path}`) ?? (await allEntries(git, commit));
  const hides = (mode: string, path: RawPath): boolean =>
    isWithheld(fromRaw(path) + (mode.startsWith(MODE.submodule) ? "/" : ""));
  const found = lines.filter((line) => hides(line, pathOf(line)));
  const differences = (changes ?? []).filter(({ from, to, path }) =>
    [from, to].some((mode) => mode !== ABSENT && !hides(mode, path)),
  );
  const byPath = new Map([...(before?.entries ?? []), ...found].map((line) => [pathOf(line), line]));
  const entries = [...byPath.values()].filter((line) => !line.startsWith(ABSENT));
  const withheld = { from: commit, entries };
  if (entries.length === 0) return { tree: commit, withheld, differences };
  return withScratchIndex(git, async (scratch) => {
    await runGit(scratch, ["read-tree", commit]);
    const removals = entries.map((line) => line.replace(/^\d+/, "0"));
    await updateIndex(scratch, ["--index-info"], removals);
    return { tree: await gitText(scratch, ["write-tree", "--missing-ok"]), withheld, differences };
  });
}

async function allEntries(git: OwnGit, commit: string): Promise<RawPath[]> {
  const { stdout } = await runGit(git, ["ls-tree", "-r", "-z", commit]);
  return stdout.toString("latin1").split("\0").slice(0, -1);
}
