import { hash } from "node:crypto";
import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import { parentFolders } from "../../base/paths.ts";
import { MODE } from "../../base/tree.ts";
import { readJson } from "../../worktree/files.ts";
import type { Worktree } from "../../worktree/worktree.ts";
import { writeContainerRecord } from "./records.ts";

/** What a copy of a worktree holds. By path, git's mode and then, for a file or link, its size and hash. */
export type Manifest = Map<string, string>;

export const manifestSchema = z.array(z.tuple([z.string(), z.string()]));

export const FOLDER = MODE.folder;

/** After this many files the event loop gets a turn, so that the container's keep-alive pings are still sent. */
const FILES_IN_A_TURN = 500;

export interface Contents {
  root: string;
  manifest: Manifest;
  /** The files in it that are copied from the checkout, and not tracked. */
  untracked: Set<string>;
}

/** Only what has changed since the worktree's last use is read again. */
export async function listContents(worktree: Pick<Worktree, "path" | "files">): Promise<Contents> {
  const root = worktree.path;
  // It lies beside the worktree, and goes with it.
  const knownFile = join(root, "..", "hashes.json");
  const known = new Map(readJson(knownFile, manifestSchema));
  const hashes = new Map<string, string>();
  const contents: Contents = { root, manifest: new Map(), untracked: new Set() };
  const { manifest } = contents;
  for (const [index, { path, mode, isTracked }] of (await worktree.files()).entries()) {
    if (index % FILES_IN_A_TURN === 0) await nextTurn();
    const stats = lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false });
    if (!stats && path.includes("\uFFFD")) throw new Error(`The name ${path} is not valid UTF-8.`);
    // A sparse checkout leaves files out.
    if (!stats) continue;
    for (const folder of parentFolders(path)) manifest.set(folder, FOLDER);
    if (stats.isDirectory()) {
      manifest.set(path, FOLDER);
      continue;
    }
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs} ${path}`;
    const digest = known.get(stamp) ?? hash("sha256", contentOf(root, path), "base64url");
    hashes.set(stamp, digest);
    manifest.set(path, `${mode} ${stats.size} ${digest}`);
    if (!isTracked) contents.untracked.add(path);
  }
  if ([...hashes.keys()].some((stamp) => !known.has(stamp))) writeContainerRecord(knownFile, [...hashes]);
  return contents;
}

/** Of a link, its target. On Windows, git writes that as a plain file. */
export function contentOf(root: string, path: string): Buffer {
  const file = join(root, path);
  return lstatSync(file).isSymbolicLink() ? readlinkSync(file, "buffer") : readFileSync(file);
}

/** With the top level. */
export function foldersOf(manifest: Manifest): string[] {
  return [".", ...[...manifest].flatMap(([path, entry]) => (entry === FOLDER ? [path] : []))];
}

export function modeOf(entry: string): string {
  return entry.split(" ", 1).join();
}

export function sizeOf(entry: string | undefined): number {
  return Number(entry?.split(" ")[1] ?? 0);
}

export interface Difference {
  /** Parents first. */
  remove: string[];
  send: string[];
}

/** What turns a copy that holds `held` into one that holds `wanted`. */
export function difference(held: Manifest, wanted: Manifest): Difference {
  const lackedBy = (one: Manifest, other: Manifest): string[] =>
    [...other].flatMap(([path, entry]) => (one.get(path) === entry ? [] : [path])).sort();
  return { remove: lackedBy(wanted, held), send: lackedBy(held, wanted) };
}

/** A list for `xargs -0`, in which no path can be taken for an option. */
export function pathList(paths: readonly string[]): Buffer {
  return Buffer.from(paths.map((path) => (path === "." ? ".\0" : `./${path}\0`)).join(""));
}
