import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { contains, realPath } from "../../../base/paths.ts";
import type { Instance } from "../../../sandbox/environment.ts";
import { outputOf } from "../../program-output.ts";

/** Passes files to the programs of a trial, and fetches those that they wrote. */
export interface Exchange {
  /** A new folder in the programs' home, as they see it. It holds the files that were given, and an empty `out`. */
  folder: string;
  /** The text of each file in `out`, by name, that no earlier call gave. */
  takeOutput(): Promise<Map<string, string>>;
  /** The text of each wanted file in the worktree, by path. */
  readWorktree(isWanted: (path: string) => boolean): Promise<Map<string, string>>;
}

const MAX_BYTES = 64 * 1024 * 1024;
const NOT_SEARCHED = ["node_modules", ".git", ".venv"];

export function openExchange(
  instance: Instance,
  worktree: string,
  files: Record<string, string>,
): Promise<Exchange> {
  return instance.inContainer ? inContainer(instance, files) : onHost(instance, worktree, files);
}

async function onHost(
  { home }: Instance,
  worktree: string,
  files: Record<string, string>,
): Promise<Exchange> {
  const name = `.probes-${randomUUID()}`;
  const folder = join(realPath(home), name);
  const out = join(folder, "out");
  fs.mkdirSync(out, { recursive: true });
  for (const [file, content] of Object.entries(files))
    fs.writeFileSync(join(folder, file), content, { flag: "wx" });
  const taken = new Set<string>();
  return {
    folder: join(home, name),
    async takeOutput() {
      const found = readBelow(out, (path) => !taken.has(path));
      for (const path of found.keys()) taken.add(path);
      return found;
    },
    readWorktree: async (isWanted) => readBelow(realPath(worktree), isWanted),
  };
}

/** The code under test wrote these, so no link is followed and nothing but a plain file is opened. */
function readBelow(root: string, isWanted: (path: string) => boolean): Map<string, string> {
  const found = new Map<string, string>();
  let room = MAX_BYTES;
  const visit = (prefix: string): void => {
    for (const entry of fs.readdirSync(join(root, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (entry.isDirectory() && !NOT_SEARCHED.includes(entry.name)) visit(`${path}/`);
      if (!entry.isFile() || !isWanted(path) || !contains(root, realPath(join(root, path)))) continue;
      room -= fs.statSync(join(root, path)).size;
      if (room < 0) throw new Error("The reports are too large to read.");
      found.set(path, fs.readFileSync(join(root, path), "utf8"));
    }
  };
  if (fs.existsSync(root) && realPath(root) === root) visit("");
  return found;
}

/** One argument of a program may take 128 KiB, and a character up to three bytes. */
const ARGUMENT_CHARS = 40_000;
const PRINT_FILES = String.raw`for file; do printf '\0%s\0' "$file"; cat -- "$file"; done | head -c ${MAX_BYTES}`;

async function inContainer(instance: Instance, files: Record<string, string>): Promise<Exchange> {
  async function shell(script: string, ...args: string[]): Promise<string> {
    const program = await instance.start(["sh", "-c", script, "sh", ...args], { network: false });
    const { code, printed } = await outputOf(program);
    if (code !== 0) throw new Error("The container did not pass the probes' files.");
    return printed.join("");
  }
  const parse = (output: string): Map<string, string> =>
    new Map(
      [...output.matchAll(/\0([^\0]*)\0([^\0]*)/g)].map(([, name = "", content = ""]) => [name, content]),
    );

  const folder = `${instance.home}/.probes-${randomUUID()}`;
  for (const [file, content] of Object.entries(files)) {
    const pieces = content.match(new RegExp(`[^]{1,${ARGUMENT_CHARS}}`, "gu")) ?? [];
    await shell(
      'mkdir -p "$1/out" && cd "$1" && file=$2 && shift 2 && printf %s "$@" >"$file"',
      folder,
      file,
      ...pieces,
    );
  }
  return {
    folder,
    takeOutput: async () =>
      parse(
        await shell(
          `cd "$1/out" && set -- * && [ -f "$1" ] || exit 0; ${PRINT_FILES}; rm -f -- "$@"`,
          folder,
        ),
      ),
    async readWorktree(isWanted) {
      const pruned = NOT_SEARCHED.map((name) => `-name ${name} -prune -o`).join(" ");
      const paths = (await shell(`find . ${pruned} -type f -print`)).split("\n").map((path) => path.slice(2));
      return parse(await shell(PRINT_FILES, ...paths.filter((path) => path !== "" && isWanted(path))));
    },
  };
}
