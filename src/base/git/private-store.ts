import { createHash, hash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { renameWhenFree, retryWhileOpen } from "../open-files.ts";
import type { Repository } from "./repository.ts";
import { runGit, type GitTarget } from "./run.ts";

/** A bare repository in the state directory. It borrows the user's objects and holds the proposals. */
export interface PrivateStore extends GitTarget {
  gitDir: string;
  /** The folder for everything that Patchgate keeps about this repository. `gitDir` lies inside it. */
  home: string;
  repository: Repository;
}

export function repositoryHome(stateDir: string, root: string): string {
  const name = basename(root)
    .replace(/[^\w-]/g, "_")
    .slice(0, 32);
  return join(stateDir, "repositories", `${name}-${hash("sha256", root).slice(0, 12)}`);
}

export function storeTarget(home: string): GitTarget & { gitDir: string } {
  const repairHint = `Check the free space. If the private store is damaged, move ${home} aside: a new one is made, and \`patchgate show ID --patch\` still gives each proposal's diff to submit again.`;
  return { cwd: home, gitDir: join(home, "store.git"), repairHint };
}

export async function openPrivateStore(stateDir: string, repository: Repository): Promise<PrivateStore> {
  const home = repositoryHome(stateDir, repository.root);
  const target = storeTarget(home);
  const store = { ...target, home, repository, packsStamp: () => packsStamp(target.gitDir, repository) };
  if (!existsSync(store.gitDir)) await create(store);
  const shallow = join(repository.commonDir, "shallow");
  mirror(join(store.gitDir, "objects", "info", "alternates"), `${join(repository.commonDir, "objects")}\n`);
  mirror(join(store.gitDir, "shallow"), existsSync(shallow) ? readFileSync(shallow, "utf8") : undefined);
  return store;
}

/**
 * Builds the store under another name and renames it into place, so that a concurrent process or a crash never leaves
 * half of one.
 */
async function create({ home, gitDir, repository }: PrivateStore): Promise<void> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const temporary = mkdtempSync(`${gitDir}-`);
  try {
    const format = `--object-format=${repository.objectFormat}`;
    await runGit({ cwd: home }, ["init", "--quiet", "--bare", "--template=", format, temporary]);
    // On Windows, a folder that is there already looks like one that is open.
    retryWhileOpen(() => existsSync(gitDir) || renameSync(temporary, gitDir));
  } catch (error) {
    if (!existsSync(gitDir)) throw error;
  } finally {
    rmSync(temporary, { recursive: true, force: true });
  }
}

/** Git keeps its packs open, and reads its settings and the shallow commits once. */
function packsStamp(gitDir: string, { commonDir }: Repository): string {
  const folders = [gitDir, commonDir].map((each) => join(each, "objects", "pack")).filter(existsSync);
  const packs = folders.flatMap((folder) => readdirSync(folder).filter((name) => name.endsWith(".pack")));
  const files = ["config", "shallow"].map((name) => statSync(join(gitDir, name), { throwIfNoEntry: false }));
  return [commonDir, ...packs, ...files.map((stats) => stats?.ctimeMs)].join();
}

function mirror(file: string, content: string | undefined): void {
  if (content === (existsSync(file) ? readFileSync(file, "utf8") : undefined)) return;
  if (content === undefined) {
    rmSync(file, { force: true });
    return;
  }
  const temporary = `${file}.${process.pid}`;
  writeFileSync(temporary, content);
  renameWhenFree(temporary, file);
}

/** The id that git gives an object of this type and content. */
export function objectId({ objectFormat }: Repository, type: "blob" | "tree", content: Buffer): string {
  return createHash(objectFormat).update(`${type} ${content.length}\0`).update(content).digest("hex");
}

/** A commit, or for an unborn base the empty tree, which git knows without storing it. */
export function treeish(repository: Repository, commit: string | null): string {
  return commit ?? objectId(repository, "tree", Buffer.alloc(0));
}
