import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { contains, expandPath } from "../base/paths.ts";
import { inspectTarget } from "./inspect.ts";
import type { SandboxSettings } from "./settings.ts";
import { TOOLCHAINS_IN_HOME } from "./toolchains.ts";

/** They name the registry and the proxy, but may hold a login too. */
const COPIED_WITHOUT_LOGINS: Record<string, (text: string) => string> = {
  ".npmrc": withoutLoginLines,
  ".yarnrc": withoutLoginLines,
  ".config/pnpm/rc": withoutLoginLines,
  "Library/Preferences/pnpm/rc": withoutLoginLines,
  ".config/pip/pip.conf": withoutLoginLines,
  ".pip/pip.conf": withoutLoginLines,
  "Library/Application Support/pip/pip.conf": withoutLoginLines,
  ".m2/settings.xml": mavenMirrors,
};

const LOGIN_LINE = /^(?:\S*:)?"?(?:_auth\w*|_?password|username|key|keyfile|client-cert)\b.*$/gim;
/** They point at folders of the user's that a step cannot write. */
const FOLDER_LINE = /^\s*(?:cache|cache-dir|cache-folder|store-dir|prefix|logs-dir)\b.*$/gm;
const LOGIN_IN_URL = /(?<=:\/\/)[^\s/]+@/g;

/** Many test suites make commits, and the user's own configuration would ask for their signing key. */
export const GIT_CONFIG = "[user]\n\tname = Patchgate\n\temail = patchgate@localhost\n";

/**
 * Makes a home in which programs can write their caches, and returns the variables that select it.
 * One that exists is left as it is: a program may have filled it with links for us to write through.
 */
export function providePrivateHome(home: string, settings: SandboxSettings): Record<string, string> {
  // Windows has no sandbox to make the real home read-only, and links there need a privilege.
  if (process.platform === "win32") return {};
  if (mkdirSync(home, { recursive: true }) !== undefined) furnish(home, settings);
  return { HOME: home };
}

function furnish(home: string, { sandbox_allow: allow }: SandboxSettings): void {
  const widened = [...(allow?.read ?? []), ...(allow?.write ?? [])]
    .map((path) => expandPath(path, "/"))
    .filter((path) => contains(homedir(), path))
    .map((path) => relative(homedir(), path));
  for (const name of [...widened, ...TOOLCHAINS_IN_HOME].toSorted((a, b) => a.length - b.length)) {
    const original = join(homedir(), name);
    if (existsSync(original)) place(home, name, (target) => symlinkSync(original, target));
  }
  for (const [name, text] of copiedSettings()) place(home, name, (target) => writeFileSync(target, text));
  place(home, ".gitconfig", (target) => writeFileSync(target, GIT_CONFIG));
}

/** The text of each file of settings that a private home takes from the real one. */
export function homeSettings(): [name: string, text: string][] {
  return [...copiedSettings(), ...readFromHome(TOOLCHAINS_IN_HOME)];
}

export function copiedSettings(): [name: string, text: string][] {
  return Object.entries(COPIED_WITHOUT_LOGINS).flatMap(([name, withoutLogins]) =>
    readFromHome([name]).map(([, text]): [string, string] => [
      name,
      withoutLogins(text.replace(LOGIN_IN_URL, "")),
    ]),
  );
}

function readFromHome(names: readonly string[]): [name: string, text: string][] {
  return names
    .filter((name) => inspectTarget(join(homedir(), name))?.isFile())
    .map((name) => [name, readFileSync(join(homedir(), name), "utf8")]);
}

/** Skips a name that exists already. So nothing is written through a link, since only names of the real home are placed. */
function place(home: string, name: string, create: (target: string) => void): void {
  const target = join(home, name);
  if (existsSync(target)) return;
  mkdirSync(dirname(target), { recursive: true });
  create(target);
}

function withoutLoginLines(text: string): string {
  return text.replace(LOGIN_LINE, "").replace(FOLDER_LINE, "");
}

/** Only the mirrors and proxies are kept, since a profile's properties often hold tokens too. */
function mavenMirrors(text: string): string {
  const sections = text
    .replace(/<!--.*?-->/gs, "")
    .replace(/<(username|password)>.*?<\/\1>/gs, "")
    .match(/<(mirrors|proxies)>.*?<\/\1>/gs);
  return `<settings>${sections?.join("") ?? ""}</settings>\n`;
}
