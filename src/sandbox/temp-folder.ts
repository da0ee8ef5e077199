import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../base/paths.ts";
import { removeTree } from "../worktree/files.ts";
import type { Sandbox } from "./sandbox.ts";

interface TempFolder {
  path: string;
  /** They lead programs to it. */
  variables: Record<string, string>;
  remove: () => Promise<void>;
}

const SHORT_PARENT = "/tmp";
const PREFIX = "pg-";

/**
 * A temp folder with a short path, because programs make Unix sockets there, whose paths may have 103 bytes on macOS
 * and 107 on Linux. `own` is a private folder that goes when the run's worktree is released or collected.
 */
export async function createTempFolder(own: string, sandbox: Sandbox["kind"]): Promise<TempFolder> {
  // bubblewrap gives each program a /tmp of its own, and Windows has no such sockets.
  if (sandbox === "bubblewrap" || process.platform === "win32") {
    const path = join(own, "..", "tmp");
    mkdirSync(path, { recursive: true });
    const variables = process.platform === "win32" ? { TMPDIR: path, TEMP: path, TMP: path } : undefined;
    return { path, variables: variables ?? {}, remove: async () => undefined };
  }
  await removeOrphans();
  const folder = mkdtempSync(join(realPath(SHORT_PARENT), PREFIX));
  symlinkSync(mkdtempSync(join(own, "temp-")), join(folder, "run"));
  const path = join(folder, "t");
  mkdirSync(path);
  // The caches of Apple's compilers, and of the shims that start its git, cc and make, are otherwise shared with the user's own builds.
  const caches = {
    CLANG_MODULE_CACHE_PATH: join(path, "modules"),
    SWIFTPM_MODULECACHE_OVERRIDE: path,
    xcrun_db: join(path, "xcrun_db"),
  };
  return {
    path,
    variables: { TMPDIR: path, ...(process.platform === "darwin" && caches) },
    remove: () => removeQuietly(folder),
  };
}

/** A killed run leaves its folder behind, with a link that soon leads nowhere. */
async function removeOrphans(): Promise<void> {
  for (const name of readdirSync(SHORT_PARENT).filter((entry) => entry.startsWith(PREFIX))) {
    const folder = join(SHORT_PARENT, name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory() || stats.uid !== process.getuid?.()) continue;
    const link = join(folder, "run");
    if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() && !existsSync(link))
      await removeQuietly(folder);
  }
}

/** What a daemon still writes to cannot be removed yet. Its link goes last, so that a later run tries again. */
async function removeQuietly(folder: string): Promise<void> {
  await removeTree(join(folder, "t"))
    .then(() => removeTree(folder))
    .catch(() => undefined);
}
