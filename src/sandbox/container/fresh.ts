import { posix } from "node:path";
import { debug } from "../../base/debug.ts";
import { messageOf } from "../../base/errors.ts";
import type { CacheRules } from "../../worktree/cache/rules.ts";
import { MIB } from "../../worktree/settings.ts";
import type { CopyPlan, Instance } from "../environment.ts";
import { Container, requireTools, type Blueprint } from "./container.ts";
import type { Copy } from "./copy.ts";
import { furnishHome } from "./home.ts";
import { difference, FOLDER, sizeOf, type Contents, type Manifest } from "./manifest.ts";
import { RENEW_GIT, sendDifference } from "./send.ts";
import { SavedVolumes, type SavedVolume } from "./saved-volumes.ts";
import { foldersIn, newEntries, STAMP } from "./survey.ts";
import { readContainerTraces, startWatchingContainer } from "./watch.ts";

// A validation always gets a new container and a new volume. Both go when it ends.

/** Each costs a comparison of two trees. */
const MAX_CANDIDATES = 8;
/** Sending less than this takes no longer than starting the container that would copy a saved volume. */
const WORTH_SAVING_BYTES = 256 * 1024;

/** Starts from the saved volume that saves the most work, and sends only what differs from it. */
export async function openFresh(
  blueprint: Blueprint,
  plan: CopyPlan,
  listing: Promise<Contents>,
  repositoryRoot: string,
): Promise<Copy> {
  const container = await Container.create(blueprint, plan.signal);
  const volumes = new SavedVolumes(container, repositoryRoot);
  return container.setUp(plan.signal, async (shell) => {
    await requireTools(container);
    const contents = await listing;
    const hit = await restorePrepared(volumes, plan, contents.manifest);
    if (hit) await sendDifference(shell, contents, difference(hit, contents.manifest));
    else await sendTree(container, volumes, plan, contents);
    if (!hit) await furnishHome(shell);
    await shell.run(`${RENEW_GIT}\n${STAMP}`);
    const copy: Copy = {
      container,
      contents,
      touched: new Map(),
      close: () => container.remove(),
    };
    if (plan.cacheRules) copy.cache = cacheOf(copy, volumes, plan, plan.cacheRules, hit !== undefined);
    return copy;
  });
}

/**
 * Restores a saved volume in which preparation has run. With `fresh`, it restores none and forgets each one that matches.
 */
async function restorePrepared(
  volumes: SavedVolumes,
  { cacheRules: rules, fresh, settings }: CopyPlan,
  wanted: Manifest,
): Promise<Manifest | undefined> {
  if (!rules || settings.cache_max_mb === 0) return undefined;
  const candidates = volumes.list().filter(({ key }) => key === rules.key);
  for (const saved of fresh ? candidates : candidates.slice(0, MAX_CANDIDATES)) {
    if (!(await serves(saved, rules, wanted))) continue;
    if (!fresh) return volumes.restore(saved);
    volumes.forget(saved);
  }
  return undefined;
}

async function serves({ prepared }: SavedVolume, rules: CacheRules, wanted: Manifest): Promise<boolean> {
  const hasRoom = (path: string): boolean =>
    !wanted.has(path) && (!path.includes("/") || wanted.get(posix.dirname(path)) === FOLDER);
  return prepared !== undefined && prepared.made.every(hasRoom) && rules.serves(prepared);
}

async function sendTree(
  { shell, blueprint: { image } }: Container,
  volumes: SavedVolumes,
  { fresh }: CopyPlan,
  contents: Contents,
): Promise<void> {
  const { manifest } = contents;
  const plain = fresh ? undefined : volumes.list().find(({ key }) => key === image);
  const change = difference((plain && (await volumes.restore(plain))) ?? new Map(), manifest);
  await sendDifference(shell, contents, change);
  const bytes = change.send.reduce((sum, path) => sum + 512 + sizeOf(manifest.get(path)), 0);
  if (bytes < WORTH_SAVING_BYTES) return;
  await volumes
    .save({ key: image }, manifest, Number.MAX_SAFE_INTEGER)
    .catch((error: unknown) => debug("The tree was not kept on the engine", error));
}

function cacheOf(
  copy: Copy,
  volumes: SavedVolumes,
  { settings }: CopyPlan,
  rules: CacheRules,
  isHit: boolean,
): Instance["cache"] {
  const { shell } = copy.container;
  const { manifest } = copy.contents;
  async function save(): Promise<undefined> {
    const basis = await rules.basisOf(await readContainerTraces(copy));
    const entries = await newEntries(shell, foldersIn(copy.touched ?? new Map()), manifest);
    const prepared = { ...basis, made: entries.map((path) => path.replace(/\/$/, "")) };
    await volumes.save({ key: rules.key, prepared }, manifest, settings.cache_max_mb * MIB);
  }
  return {
    restore: async () => isHit,
    async watch() {
      if (settings.cache_max_mb === 0) return async () => "`worktrees.cache_max_mb` is 0";
      await startWatchingContainer(shell);
      return () => save().catch(messageOf);
    },
  };
}
