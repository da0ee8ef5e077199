import { hash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../base/errors.ts";
import { realPath } from "../base/paths.ts";
import { replaceFile } from "../base/whole-files.ts";
import { inspect, readIfPresent } from "../worktree/files.ts";
import type { StandIn } from "./confinement.ts";
import { entriesOf } from "./inspect.ts";

// Root owns the password hashes and the private keys in /etc, so it can read them even with no capabilities. Its sandbox
// therefore gets a copy of what any user may read there.

/** A folder's entries by name, or the stamp of a file or link. */
type Listing = Map<string, Listing | string>;

const { S_IROTH, S_IXOTH } = fs.constants;

/** For bubblewrap. An ordinary user needs none. */
export function publicEtc(stateDir: string): StandIn[] {
  if (process.getuid?.() !== 0) return [];
  const path = realPath("/etc");
  return [{ path, source: publicCopy(path, join(stateDir, "etc")), isCopy: true }];
}

/** Keeps a copy up to date inside the private folder `home`, and gives its path. Sandboxes may be using it meanwhile. */
export function publicCopy(folder: string, home: string): string {
  const [copy, stampFile] = [join(home, "files"), join(home, "stamp")];
  const listing = listPublic(folder);
  const stamp = hash(
    "sha256",
    JSON.stringify(listing, (_, value: unknown) => (value instanceof Map ? [...value] : value)),
  );
  if (readIfPresent(stampFile)?.toString() !== stamp || !fs.existsSync(copy)) {
    mirror(listing, folder, copy, join(home, randomUUID()));
    replaceFile(stampFile, stamp);
  }
  return copy;
}

function listPublic(folder: string): Listing {
  const listing: Listing = new Map();
  for (const { name } of entriesOf(folder)) {
    const path = `${folder}/${name}`;
    const stats = inspect(path);
    if (stats?.isDirectory() && stats.mode & S_IXOTH) listing.set(name, listPublic(path));
    else if (stats?.isSymbolicLink() || (stats?.isFile() && stats.mode & S_IROTH))
      listing.set(name, `${stats.ino} ${stats.size} ${stats.ctimeMs}`);
  }
  return listing;
}

/** Each file is made at `unfinished` and takes its place by a rename, so it is never missing or half written. */
function mirror(listing: Listing, from: string, to: string, unfinished: string): void {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of entriesOf(to)) {
    const wanted = listing.get(entry.name);
    if (wanted === undefined || wanted instanceof Map !== entry.isDirectory())
      fs.rmSync(join(to, entry.name), { recursive: true, force: true });
  }
  for (const [name, wanted] of listing) {
    const [original, copy] = [join(from, name), join(to, name)];
    if (wanted instanceof Map) mirror(wanted, original, copy, unfinished);
    else if (copyEntry(original, unfinished)) fs.renameSync(unfinished, copy);
  }
}

/** False if the entry has gone since it was listed. */
function copyEntry(from: string, to: string): boolean {
  try {
    if (fs.lstatSync(from).isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
    else fs.copyFileSync(from, to);
    return true;
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
}
