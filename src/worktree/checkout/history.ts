import { hash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { isInHistory } from "../../base/git/repository.ts";
import { gitText } from "../../base/git/run.ts";
import { withoutIndex, type OwnGit } from "./git-dir.ts";
import { linkLoose, splitAtBase } from "./own-commits.ts";
import { packCommits, packFiles, packObjects, type Packer } from "./packs.ts";
import type { Source } from "./source.ts";
import { LIST_TAGS, tagsIn } from "./tags.ts";

// Programs never see the owner's object folder, which also holds stashes, unreachable objects and every version of
// every file. They get the commits, the tags, and the files of the base and of the proposal, less the
// withheld ones. The packs of a base are made once, and linked into each worktree that needs them.

/** What git inside a worktree is given. */
export interface History {
  objects: string;
  /** Lines for `packed-refs`. */
  refs: string[];
  /** Those of the lines that are tags. */
  tags: string[];
}

interface HistoryRequest extends Packer {
  source: Source;
  commit: string | null;
  /** Changes with `isWithheld`. */
  digest: string;
  /** If they are known. */
  tags?: string[];
  /** The worktree's own object folder. */
  objects: string;
  store: Pick<PrivateStore, "home" | "gitDir">;
}

/** `shared` is the folder for the packs that worktrees share. */
type Packing = HistoryRequest & { shared: string };

/** Up to this many commits, their trees are packed too, which `git log -- PATH` needs. Beyond, that takes minutes. */
const MAX_COMMITS_WITH_TREES = 20_000;
/** Commits that lie this far back are seldom rewritten, so their pack serves later bases too. */
const SETTLED_DEPTH = 32;
const KEPT_BASES = 3;
/** A younger folder may be in the middle of being made or linked. */
const MIN_AGE_MS = 15 * 60 * 1000;

export function historyFolder(home: string): string {
  return join(home, "history");
}

/** Leaves exactly the objects that belong to `commit` in the worktree's object folder. */
export async function provideHistory(given: HistoryRequest): Promise<History> {
  const { store, source, commit, objects } = given;
  const git = withoutIndex(given.git);
  const request = { ...given, git, shared: join(historyFolder(store.home), basename(objects)) };
  const packs = join(objects, "pack");
  fs.mkdirSync(packs, { recursive: true });
  const [{ added, base }, tags] = await Promise.all([
    commit === null || commit === source.repository.head
      ? { added: [], base: commit }
      : splitAtBase(request, commit, source.repository.head),
    request.tags ?? gitText(source.repository, LIST_TAGS).then(tagsIn),
  ]);
  const shared = base === null ? undefined : await packsOfBase(request, base, tags);
  const wanted = shared === undefined ? [] : fs.readdirSync(shared);
  const ownName = `own-${commit}`;
  const present = fs.readdirSync(packs);
  for (const name of present) {
    if (!wanted.includes(name) && !name.startsWith(ownName)) fs.rmSync(join(packs, name));
  }
  for (const name of wanted) {
    if (!present.includes(name)) fs.linkSync(join(shared ?? "", name), join(packs, name));
  }
  const unlinked = linkLoose(join(store.gitDir, "objects"), objects, added);
  if (!present.some((name) => name.startsWith(ownName)))
    await packObjects(git, unlinked, join(packs, ownName));
  return { objects, tags, refs: base === null ? [] : [`${base} refs/heads/base`, ...tags] };
}

/** The folder with the packs of a base, which is made if need be. */
async function packsOfBase(request: Packing, base: string, tags: string[]): Promise<string> {
  const { source, digest, shared } = request;
  const shallow = hash("sha1", source.files["shallow"] ?? "").slice(0, 8);
  const folder = join(shared, hash("sha1", JSON.stringify([base, tags, digest, shallow])));
  if (!fs.existsSync(folder)) {
    fs.mkdirSync(shared, { recursive: true });
    const unfinished = fs.mkdtempSync(join(shared, "new-"));
    try {
      const tips = tags.map((line) => line.slice(0, line.indexOf(" ")));
      const packing = [
        packFiles(request, base, join(unfinished, "files")),
        packAncestry(request, { base, tips, shallow }, unfinished),
      ];
      await Promise.allSettled(packing);
      await Promise.all(packing);
      fs.renameSync(unfinished, folder);
    } catch (error) {
      // Another process may have been quicker.
      if (!fs.existsSync(folder)) throw error;
    } finally {
      fs.rmSync(unfinished, { recursive: true, force: true });
    }
    for (const old of newestFirst(shared).slice(KEPT_BASES)) {
      if (Date.now() - old.usedAt > MIN_AGE_MS) fs.rmSync(old.path, { recursive: true, force: true });
    }
  }
  fs.utimesSync(folder, new Date(), new Date());
  return folder;
}

/** One pack of the settled commits, taken from an earlier base where that fits, and one of the rest. */
async function packAncestry(
  request: Packing,
  { base, tips, shallow }: { base: string; tips: string[]; shallow: string },
  folder: string,
): Promise<void> {
  const { git, shared } = request;
  const count = await gitText(git, ["rev-list", "--count", `-${MAX_COMMITS_WITH_TREES + 1}`, base]);
  const withTrees = Number(count) <= MAX_COMMITS_WITH_TREES;
  const prefix = `settled-${shallow}${withTrees ? "t" : "c"}-`;
  let settled = await linkSettled(git, base, prefix, shared, folder);
  if (settled === "") {
    settled = await gitText(git, ["rev-list", "--first-parent", `--skip=${SETTLED_DEPTH}`, "-1", base]);
    if (settled !== "") await packCommits(git, [settled], withTrees, join(folder, prefix + settled));
  }
  const revisions = [base, ...tips, ...(settled === "" ? [] : [`^${settled}`])];
  await packCommits(git, revisions, withTrees, join(folder, "recent"));
}

/** Links an earlier pack whose newest commit is an ancestor of `base`, and gives that commit or else "". */
async function linkSettled(
  git: OwnGit,
  base: string,
  prefix: string,
  shared: string,
  folder: string,
): Promise<string> {
  const finished = newestFirst(shared).filter(({ name }) => !name.startsWith("new-"));
  for (const { path } of finished.slice(0, KEPT_BASES)) {
    const names = fs.readdirSync(path).filter((name) => name.startsWith(prefix));
    const tip = names[0]?.slice(prefix.length).split("-")[0];
    if (tip === undefined || !(await isInHistory(git, tip, base))) continue;
    for (const name of names) fs.linkSync(join(path, name), join(folder, name));
    return tip;
  }
  return "";
}

function newestFirst(shared: string): { name: string; path: string; usedAt: number }[] {
  return fs
    .readdirSync(shared)
    .map((name) => ({ name, path: join(shared, name) }))
    .map((each) => ({ ...each, usedAt: fs.statSync(each.path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.usedAt - a.usedAt);
}
