import { closeSync, openSync, readSync, type BigIntStats } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { expandPath, realPath } from "../../base/paths.ts";
import { stampFile, stampFolder, statsOf } from "./stamps.ts";

const SCRIPT = /\.(sh|bash|zsh|[cm]?[jt]s|py|rb|pl|php|lua|ps1|jar|mk|awk|sed)$/;
const EXTENSIONS = process.platform === "win32" ? [".com", ".exe", ".bat", ".cmd"] : [""];

/** Files in the home by which a version manager's shim, which itself stays the same, chooses a version. */
const VERSION_CHOICES = [
  ".pyenv/version .rbenv/version .nodenv/version .jenv/version .goenv/version .rustup/settings.toml",
  ".config/mise/config.toml .volta/tools/user/platform.json",
].flatMap((line) => line.split(" "));

function isExecutable(stats: BigIntStats): boolean {
  return process.platform === "win32" || (stats.mode & 0o111n) !== 0n;
}

function foldersOf(path: string | undefined): string[] {
  return [
    ...new Set(
      (path ?? "")
        .split(delimiter)
        .filter((folder) => isAbsolute(folder))
        .map(realPath),
    ),
  ];
}

/**
 * Stamps of the programs and scripts that commands name in any word, also inside `sh -c`, and of their interpreters.
 * A relative path is followed from `folder`. Without one it names a file of the tree, which needs no stamp.
 */
export function namedPrograms(
  commands: readonly string[],
  path: string | undefined,
  folder?: string,
): [name: string, stamp: string][] {
  const folders = foldersOf(path);
  const wordsIn = (text: string): string[] => [text, ...text.split(/[\s'"`;&|<>()=]+/)].filter(Boolean);
  const words = new Set(commands.flatMap(wordsIn));
  const stamps: [string, string][] = [];
  // A set's iterator also visits what is added on the way.
  for (const word of words) {
    const inFolder = isAbsolute(word) || word.startsWith("~/") || folder !== undefined;
    const candidates = [
      ...(/[/\\]/.test(word)
        ? []
        : folders.flatMap((each) => EXTENSIONS.map((end) => join(each, word + end)))),
      ...(inFolder ? [expandPath(word, folder ?? "/")] : []),
    ];
    const program = candidates.find((file) => {
      const stats = statsOf(file);
      return stats?.isFile() && (isExecutable(stats) || SCRIPT.test(file));
    });
    if (program === undefined) continue;
    stamps.push([`the program ${word}`, stampFile(program)]);
    for (const next of wordsIn(interpreterOf(program))) words.add(next);
  }
  return stamps;
}

/** What follows `#!` in a script's first line. */
function interpreterOf(program: string): string {
  const start = Buffer.alloc(256);
  try {
    const fd = openSync(program, "r");
    readSync(fd, start);
    closeSync(fd);
  } catch {
    // A program can be executable without being readable.
  }
  return /^#!([^\n\0]*)/.exec(start.toString())?.[1]?.trim() ?? "";
}

export function chosenVersions(): [name: string, stamp: string][] {
  return [
    ...VERSION_CHOICES.map((name): [string, string] => [`~/${name}`, stampFile(join(homedir(), name))]),
    // `rustup update` replaces a toolchain under its old name, and notes that here.
    ...stampFolder(
      join(process.env["RUSTUP_HOME"] ?? join(homedir(), ".rustup"), "update-hashes"),
      () => true,
    ),
  ];
}

/** Stamps of all that a step's own program could go on to start by name. */
export function programsOnPath(path: string | undefined): [name: string, stamp: string][] {
  return foldersOf(path).flatMap((folder) => stampFolder(folder, isExecutable));
}
