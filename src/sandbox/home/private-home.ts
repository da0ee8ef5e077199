import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { contains, expandPath } from "../../base/paths.ts";
import { removeTree } from "../../worktree/files.ts";
import type { SandboxSettings } from "../settings.ts";
import { TOOLCHAINS_IN_HOME } from "../toolchains.ts";
import { ownerSettings } from "./owner-settings.ts";

const RESTORE_PATH = '[ -z "$PATCHGATE_PATH" ] || export PATH="$PATCHGATE_PATH"\n';

export const OWN_FILES: [name: string, text: string][] = [
  // Many test suites make commits, and the user's own configuration would ask for their signing key.
  [".gitconfig", "[user]\n\tname = Patchgate\n\temail = patchgate@localhost\n"],
  // A login shell first reads the system's profile, which resets or reorders PATH.
  [".profile", RESTORE_PATH],
  [".zprofile", RESTORE_PATH],
];

/**
 * Makes a home in which programs can write their caches, and returns the variables that select it.
 * One that exists is never written to, since a program may have filled it with links. If the owner's settings have
 * changed, it is made anew.
 */
export async function providePrivateHome(
  home: string,
  settings: SandboxSettings,
): Promise<Record<string, string>> {
  // Windows has no sandbox to make the real home read-only, and links there need a privilege.
  if (process.platform === "win32") return {};
  const { read = [], write = [] } = settings.sandbox_allow ?? {};
  const widened = [...read, ...write]
    .map((path) => expandPath(path, "/"))
    .filter((path) => contains(homedir(), path))
    .map((path) => relative(homedir(), path));
  const { copies } = ownerSettings();
  const [stampFile, stamp] = [`${home}.stamp`, hash("sha256", JSON.stringify([widened, copies]))];
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") !== stamp) await removeTree(home);
  if (mkdirSync(home, { recursive: true }) !== undefined) furnish(home, widened, copies);
  writeFileSync(stampFile, stamp);
  return { HOME: home };
}

function furnish(home: string, widened: string[], copies: typeof OWN_FILES): void {
  for (const name of [...widened, ...TOOLCHAINS_IN_HOME].toSorted((a, b) => a.length - b.length)) {
    const original = join(homedir(), name);
    if (existsSync(original)) place(home, name, (target) => symlinkSync(original, target));
  }
  for (const [name, text] of [...copies, ...OWN_FILES])
    place(home, name, (target) => writeFileSync(target, text));
}

/** Skips a name that exists already. So nothing is written through a link, since only names of the real home are placed. */
function place(home: string, name: string, create: (target: string) => void): void {
  const target = join(home, name);
  if (existsSync(target)) return;
  mkdirSync(dirname(target), { recursive: true });
  create(target);
}
