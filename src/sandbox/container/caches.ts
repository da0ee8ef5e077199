import { posix } from "node:path";
import { nameSome } from "../../base/page.ts";
import { parentFolders } from "../../base/paths.ts";
import { shellCommand } from "../../base/shell.ts";
import type { CacheStorage, SavedCaches } from "../../worktree/cache/base-caches.ts";
import { CACHE_FOLDERS, INSTALLERS_NOTES, IS_OWN_FOLDER } from "../../worktree/cache/home-folders.ts";
import type { PreparationKey } from "../../worktree/cache/key.ts";
import { requireNoDownloads, requireNoPlugAndPlay } from "../../worktree/cache/outputs.ts";
import type { Outputs } from "../../worktree/cache/preparation-cache.ts";
import type { Copy } from "./copy.ts";
import { HOME, RUN, TREE, VOLUME } from "./layout.ts";
import { FOLDER, pathList } from "./manifest.ts";
import type { SavedVolume, SavedVolumes } from "./saved-volumes.ts";
import { INPUT } from "./shell-loop.ts";
import { NEXT_TICK, STAMP } from "./survey.ts";

// The caches of `worktree/cache`, kept with the engine. Paths are relative to the container's volume.

const WHOLE = `${VOLUME}/whole`;
const PASSED_OVER = [...CACHE_FOLDERS, ...INSTALLERS_NOTES].map((path) => `home/${path}`);

const PRUNED = shellCommand([
  "(",
  ...PASSED_OVER.flatMap((path) => ["-path", path, "-o"]),
  "-name",
  ".git",
  ")",
]);
const LIST = `cd ${VOLUME}; find tree home ${PRUNED} -prune -o -exec stat -c '%F|%s|%z|%n' {} +`;

const forEach = (script: string): string => `xargs -0 sh -ec 'for f; do ${script}; done' sh <${INPUT}`;

const NARROW = `mv ${TREE} ${WHOLE}; mkdir ${TREE}; cd ${TREE}
${forEach(`mkdir -p "\${f%/*}"; [ -e "$f" ] || cp -a "${WHOLE}/$f" "$f"`)}
${NEXT_TICK}`;

/** As on this machine, what cached steps have read is older than what they made. */
const BACKDATE = `cd ${TREE}
${forEach('touch -c -t 200001020000 "$f"')}
[ ! -d .git ] || git update-index -q --refresh >/dev/null 2>&1 || :
${STAMP}`;

type Listing = Map<string, { isFolder: boolean; size: number; changed: string }>;

export function containerOutputs(
  copy: Copy,
  volumes: SavedVolumes,
  key: PreparationKey,
  maxBytes: number,
): Outputs {
  const { shell } = copy.container;
  const { manifest } = copy.contents;
  const entries = (): SavedVolume[] => volumes.list("preparation", key.digest);
  const inTree = (path: string): string | undefined => /^tree\/(.+)/.exec(path)?.[1];
  const isTaken = (path: string): boolean =>
    manifest.has(path) || (path.includes("/") && manifest.get(posix.dirname(path)) !== FOLDER);
  const takenOf = (paths: string[]): string | undefined =>
    paths.flatMap((path) => inTree(path) ?? []).find(isTaken);
  let provided: Listing = new Map();

  async function list(): Promise<Listing> {
    const lines = (await shell.run(LIST)).toString().matchAll(/^([^|\n]+)\|(\d+)\|([^|\n]+)\|(.+)$/gm);
    return new Map(
      Array.from(lines, ([, type, size, changed = "", path = ""]) => [
        path,
        { isFolder: type === "directory", size: Number(size), changed },
      ]),
    );
  }

  /** The outermost paths that steps have made. */
  function madeIn(listing: Listing): string[] {
    const leading = new Set(PASSED_OVER.flatMap(parentFolders));
    const holdsOthers = (path: string): boolean =>
      Boolean(listing.get(path)?.isFolder) && (provided.has(path) || leading.has(path));
    return [...listing.keys()].filter(
      (path) => !provided.has(path) && !holdsOthers(path) && holdsOthers(posix.dirname(path)),
    );
  }

  return {
    async restore() {
      const [saved] = entries();
      if (!saved || takenOf(saved.parts) !== undefined || !(await volumes.restore(saved))) return false;
      await shell.run(BACKDATE, pathList(key.files));
      return true;
    },
    forget: () => entries().map((saved) => volumes.forget(saved)).length > 0,
    async narrow() {
      copy.isNarrow = true;
      await shell.run(NARROW, pathList(key.files.toReversed()));
      provided = await list();
    },
    async listMade() {
      const files = [...(await list())].flatMap(([path, { isFolder, size }]): [string, number][] => {
        const name = isFolder ? undefined : inTree(path);
        return name === undefined || manifest.has(name) ? [] : [[name, size]];
      });
      return new Map(files);
    },
    async save() {
      const listing = await list();
      const altered = [...provided].flatMap(([path, { isFolder, changed }]) =>
        (isFolder ? listing.get(path)?.isFolder : listing.get(path)?.changed === changed)
          ? []
          : (inTree(path) ?? path.replace("home", "~")),
      );
      if (altered.length > 0) throw new Error(`a hit would not repeat its changes to ${nameSome(altered)}`);
      const caches = key.isKnown ? [] : await cacheFolders(copy);
      requireNoDownloads((path) => caches.includes(path));
      const parts = madeIn(listing);
      requireNoPlugAndPlay([...parts, ...key.files]);
      const taken = takenOf(parts);
      if (taken !== undefined) throw new Error(`it writes into ${taken}, which the repository has too`);
      if (parts.length === 0) throw new Error("it made nothing");
      return volumes.save({ kind: "preparation", key: key.digest, parts }, maxBytes);
    },
    async widen(keeps) {
      const made = madeIn(await list()).filter((path) => (inTree(path) !== undefined) === keeps);
      const work = keeps ? `[ -z "$f" ] || mv "$f" "${WHOLE}/\${f#./tree/}"` : '[ -z "$f" ] || rm -rf "$f"';
      const script = `cd ${VOLUME}; ${forEach(work)}; chmod -R u+rwX tree; rm -rf tree; mv whole tree`;
      await shell.run(script, pathList(made));
      copy.isNarrow = false;
    },
  };
}

/** Those that the home has, from its top. */
async function cacheFolders({ container }: Copy): Promise<string[]> {
  const printed = await container.shell.run(`cd ${HOME}; ${IS_OWN_FOLDER}
for pg_folder in ${CACHE_FOLDERS.join(" ")}; do ! pg_is_own $pg_folder || echo $pg_folder; done`);
  return CACHE_FOLDERS.filter((folder) => printed.toString().split("\n").includes(folder));
}

export function containerCaches(
  copy: Copy,
  volumes: SavedVolumes,
  key: string,
  maxBytes: number,
): CacheStorage<SavedVolume & SavedCaches> {
  const { shell } = copy.container;
  const mark = `${RUN}/restored`;
  return {
    list: () => volumes.list("home", key).map((saved) => ({ ...saved, commit: saved.commit ?? "" })),
    async restore(saved) {
      const isRestored = await volumes.restore(saved);
      if (isRestored) await shell.run(`touch ${mark}; ${NEXT_TICK}`);
      return isRestored;
    },
    async hasGrown() {
      const folders = await cacheFolders(copy);
      if (folders.length === 0) return false;
      const newer = `find ${folders.join(" ")} -type f -newer ${mark} | head -n 1`;
      return (await shell.run(`cd ${HOME}; if [ -e ${mark} ]; then ${newer}; else echo all; fi`)).length > 0;
    },
    async save(about) {
      const parts = (await cacheFolders(copy)).map((folder) => `home/${folder}`);
      await (await volumes.save({ ...about, kind: "home", key, parts }, maxBytes)).publish();
    },
    forget: (saved) => volumes.forget(saved),
  };
}
