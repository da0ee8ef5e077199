import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { MODE } from "../../base/tree.ts";
import type { ListedFile } from "../checkout/listing.ts";
import { inspect } from "../files.ts";
import type { Lease } from "../lease.ts";
import { inputMatcher } from "../manifests.ts";
import { wordsOf, type PreparationSpec } from "../preparation.ts";
import { kindOf } from "./steps.ts";

/** The steps of a preparation that can be cached, and all that they get to see. */
export interface PreparationKey {
  digest: string;
  /** How many, from the first on. */
  steps: number;
  /** Whether each of them is a package manager that is known to need no more than these files. */
  isKnown: boolean;
  /** Tracked files, and the files and folders that were copied in. */
  files: string[];
  /** Why these files cannot be shown by themselves. */
  obstacle?: string;
}

const LONGEST_SCRIPT = 1024 * 1024;
const SOURCE =
  /(^|\/)[^./][^/]*\.(md|rst|[cm]?[jt]sx?|py|rb|go|rs|[ch](pp)?|cc|java|kt|s?css|html|vue|svelte)$/;
const RUN_BY_CONVENTION = /config|setup|build|install|customize|file\./i;

/** `tracked` lists the worktree's tracked files, and `inputs` those of them that `inputMatcher` finds. */
export function keyOf(
  { root, copied }: Lease,
  spec: PreparationSpec,
  tracked: readonly ListedFile[],
  inputs: readonly ListedFile[],
): PreparationKey {
  // A protected file, or one outside a sparse checkout, is not there.
  const isThere = ({ path }: ListedFile): boolean => inspect(join(root, path))?.isDirectory() === false;
  const isFile = (path: string): boolean => Boolean(inspect(join(root, path))?.isFile());
  const textOf = (path: string): string => readFileSync(join(root, path), "utf8");
  const present = inputs.filter(isThere);
  const readable = present.map(({ path }) => path).filter(isFile);

  const manifests = (pattern: RegExp): string[] => readable.filter((path) => pattern.test(path)).map(textOf);
  const kinds = spec.commands.map((argv) => kindOf(argv, manifests));
  const steps = [...kinds, "source"].indexOf("source");

  // npm links a workspace's program only if its file exists.
  const programs = new Set(
    readable
      .filter((path) => path.endsWith("/package.json"))
      .flatMap((path) => programsOf(textOf(path)).map((file) => posix.join(path, "..", file))),
  );
  const commands = spec.commands.slice(0, steps);
  const isKnown = !kinds.slice(0, steps).includes("unknown");
  const isInput = inputMatcher({ ...spec, commands });
  const given = new Set(present.map(({ path }) => path).filter(isInput));

  // A script of the project's own may look for a file and do without. So it is shown the files that it names, also by
  // a folder or an ending as a glob does, and a new file that is not plainly source makes a new key.
  const named = new Set(isKnown ? [] : commands.flat().flatMap(wordsOf));
  const isScript = (path: string): boolean =>
    named.has(posix.basename(path)) && (inspect(join(root, path))?.size ?? 0) <= LONGEST_SCRIPT;
  const scripts = [
    ...readable.filter(isScript).map(textOf),
    ...packageScripts(manifests(/(^|\/)package\.json$/), named),
  ];
  const mentioned = new Set([...named, ...scripts.flatMap(wordsOf)]);
  const isMentioned = (path: string): boolean =>
    mentioned.has(posix.extname(path)) || path.split("/").some((part) => mentioned.has(part));
  const isSource = (path: string): boolean =>
    SOURCE.test(path) && !RUN_BY_CONVENTION.test(posix.basename(path));
  const others = isKnown ? [] : tracked.map(({ path }) => path).filter((path) => !isSource(path));

  const isShown = (path: string): boolean =>
    given.has(path) || programs.has(path) || (mentioned.size > 0 && isMentioned(path));
  const files = tracked.filter((file) => isShown(file.path) && isThere(file));
  const link = files.find(({ mode }) => mode === MODE.symlink);
  const contents = files.map(({ path, mode }) => [
    path,
    mode,
    isFile(path) && hash("sha256", readFileSync(join(root, path))),
  ]);
  return {
    // The spec's digest covers what was copied in.
    digest: hash("sha256", JSON.stringify([spec, steps, contents, others])).slice(0, 32),
    steps,
    isKnown,
    files: [...files.map(({ path }) => path), ...copied],
    obstacle: link && `${link.path} is a symbolic link`,
  };
}

/** The commands of the scripts that have one of these names. */
function packageScripts(manifests: string[], names: ReadonlySet<string>): string[] {
  const entries = manifests.flatMap((text) => [...text.matchAll(/"([^"]+)"\s*:\s*"((?:[^"\\]|\\.)*)"/g)]);
  const isNamed = (name: string): boolean => names.has(name) || names.has(name.replace(/^(pre|post)/, ""));
  return entries.flatMap(([, name = "", command = ""]) => (wordsOf(name).every(isNamed) ? command : []));
}

function programsOf(manifest: string): string[] {
  try {
    const { bin = [] } = JSON.parse(manifest.trim()) as { bin?: string | object };
    const files: unknown[] = typeof bin === "string" ? [bin] : Object.values(bin);
    return files.filter((file) => typeof file === "string");
  } catch {
    return [];
  }
}
