import { readdirSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { nameSome } from "../../base/page.ts";
import { gitFields } from "../../base/git/run.ts";
import { allCheckouts } from "../checkout/checkout.ts";
import { inspect } from "../files.ts";
import type { Lease } from "../lease.ts";
import { matcher } from "../pathspecs.ts";

/** What installers leave beside their outputs. It is saved with them, though no profile need name it. */
const isByProduct = matcher(["__pycache__", ".husky/_", "*.egg-info", "*.log", "*.tsbuildinfo"]);

/** Copies of what an installer has downloaded and has then put among its outputs. */
export const DOWNLOAD_CACHES = [
  ".npm/_cacache .npm/_logs .npm/_update-notifier-last-checked .cache/pip .cache/uv .cache/yarn .cache/node-gyp",
  ".cache/pnpm .local/share/pnpm/store .local/state/pnpm .bun/install/cache",
  "Library/Caches/pip Library/Caches/Yarn Library/Caches/node-gyp Library/Caches/pnpm Library/pnpm/store",
].flatMap((line) => line.split(" "));

/** The times of change of all that lies outside the tracked files before preparation, by absolute path. */
export type Provided = Map<string, number | undefined>;

export function homeOf({ temp }: Lease): string {
  return join(temp, "home");
}

/** Call it before preparation runs. A folder has no time here, since only its entries matter. */
export function noteProvided(lease: Lease): Provided {
  const provided: Provided = new Map();
  const visit = (path: string): void => {
    const stats = inspect(path);
    if (stats) provided.set(path, stats.isDirectory() ? undefined : stats.ctimeMs);
    if (stats?.isDirectory()) for (const name of readdirSync(path)) visit(join(path, name));
  };
  const inTree = [".git/config", ...lease.copied].map((path) => join(lease.root, path));
  for (const path of [homeOf(lease), ...inTree]) visit(path);
  return provided;
}

/**
 * All that preparation made in the worktree and in its home, as the outermost absolute paths. Throws if it did
 * anything else there, which a hit would not repeat.
 */
export async function findOutputs(
  lease: Lease,
  provided: Provided,
  isOutput: (path: string) => boolean,
): Promise<string[]> {
  const altered = [...provided].flatMap(([path, ctime]) => {
    const stats = inspect(path);
    return (ctime === undefined ? stats?.isDirectory() : stats?.ctimeMs === ctime) ? [] : [path];
  });
  if (altered.length > 0) {
    const names = altered.map((path) =>
      relative(lease.root, path.replace(homeOf(lease), join(lease.root, "~"))),
    );
    throw new Error(`a hit would not repeat its changes to ${nameSome(names)}`);
  }
  return [...(await madeInTree(lease, provided, isOutput)), ...madeInHome(homeOf(lease), provided)];
}

async function madeInTree(
  { root, top }: Lease,
  provided: Provided,
  isOutput: (path: string) => boolean,
): Promise<string[]> {
  const found: string[] = [];
  const others: string[] = [];
  const visit = (path: string): void => {
    const file = join(root, path);
    const names = inspect(file)?.isDirectory() ? readdirSync(file) : undefined;
    const name = names ? `${path}/` : path;
    if (!provided.has(file) && (isOutput(name) || isByProduct(name) || names?.length === 0)) found.push(file);
    else if (names) for (const child of names) visit(`${path}/${child}`);
    else if (!provided.has(file)) others.push(path);
  };
  for (const { git, path } of allCheckouts(top)) {
    const untracked = await gitFields(git, ["ls-files", "-z", "--others", "--directory"]);
    for (const entry of untracked) visit(posix.join(path, entry.replace(/\/$/, "")));
  }
  if (others.length === 0) return found;
  throw new Error(
    `it also made ${nameSome(others)}. Add such files to \`cache.outputs\`, or, if they are built from your sources, build them in a validation step`,
  );
}

function madeInHome(home: string, provided: Provided, path = ""): string[] {
  const file = join(home, path);
  const stats = inspect(file);
  if (!stats || DOWNLOAD_CACHES.includes(path)) return [];
  const holdsOthers =
    path === "" || provided.has(file) || DOWNLOAD_CACHES.some((cache) => cache.startsWith(`${path}/`));
  if (!holdsOthers || !stats.isDirectory()) return provided.has(file) ? [] : [file];
  return readdirSync(file).flatMap((name) => madeInHome(home, provided, posix.join(path, name)));
}
