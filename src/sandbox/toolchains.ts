import { existsSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import { LONGEST_TICK_MS } from "../worktree/seal.ts";
import { entriesOf, inspectTarget } from "./inspect.ts";

/** Toolchains that their launchers look for below HOME. Download caches are left out: each run has its own. */
export const TOOLCHAINS_IN_HOME = [
  // Version managers
  ".nvm .volta .fnm .local/share/fnm .nodenv .pyenv .rbenv .rvm .rustup .sdkman .jenv .goenv .ghcup .opam .elan",
  ".asdf .tool-versions .local/share/mise .local/share/uv/python .local/share/uv/tools",
  // Installed programs and their settings
  ".local/bin .local/lib .cargo/bin .config/uv/.python-version .jdks .m2/toolchains.xml",
  // The browsers of test tools
  ".cache/ms-playwright .cache/Cypress .cache/puppeteer",
  // The same on macOS
  "Library/Python Library/Java/JavaVirtualMachines Library/Caches/ms-playwright Library/Caches/Cypress",
]
  .flatMap((line) => line.split(" "))
  .concat("Library/Application Support/fnm");

/** Variables that say where a toolchain is installed. */
export const TOOLCHAIN_VARIABLES = [
  "NVM_DIR VOLTA_HOME FNM_DIR PYENV_ROOT RBENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR RUSTUP_HOME GOROOT",
  "JAVA_HOME ANDROID_HOME DOTNET_ROOT SDKMAN_DIR DEVELOPER_DIR SDKROOT PLAYWRIGHT_BROWSERS_PATH CC CXX",
  "PKG_CONFIG_PATH LD_LIBRARY_PATH",
].flatMap((line) => line.split(" "));

/** Often links into a folder that is hidden: the resolver's configuration, and the whole system on NixOS and Guix. */
export const SYSTEM_PATHS = ["/etc/resolv.conf", "/etc/hosts", "/run/current-system", "/run/opengl-driver"];

const CERTIFICATE_VARIABLE = /CERT|CA_?(?:BUNDLE|INFO|FILE)/i;

/** What stands beside `bin` in an installation. */
const INSTALLATION_PARTS = ["lib", "lib64", "libexec", "share", "pkg/tool", "pyvenv.cfg"];

/** All that programs with these variables need to find their tools, where `isCovered` says that it is out of sight. */
export function toolchainPaths(env: Record<string, string>, isCovered: (path: string) => boolean): string[] {
  const pathsIn = (value = ""): string[] => value.split(delimiter).filter((path) => isAbsolute(path));
  const folders = pathsIn(env["PATH"]);
  // pipx, npm and their like put links on PATH, and the programs elsewhere.
  const links = folders.flatMap((folder) => linksIn(folder)[isCovered(folder) ? "all" : "outward"]);
  const named = Object.keys(env).filter(
    (name) => TOOLCHAIN_VARIABLES.includes(name) || CERTIFICATE_VARIABLE.test(name),
  );
  return [
    ...folders.map(installationOf),
    ...links.filter(isProgram).flatMap((link) => programPaths(realPath(link))),
    ...named.flatMap((name) => pathsIn(env[name])),
    ...TOOLCHAINS_IN_HOME.map((name) => join(homedir(), name)),
  ];
}

interface Links {
  all: string[];
  outward: string[];
}

const listed = new Map<string, Links & { stamp: string }>();

/** Reading the links of /usr/bin takes longer than starting a sandbox. None can change without dating its folder. */
function linksIn(folder: string): Links {
  const { ino, ctimeMs } = inspectTarget(folder) ?? {};
  const stamp = `${ino} ${ctimeMs}`;
  const known = listed.get(folder);
  if (known?.stamp === stamp) return known;
  const all = entriesOf(folder).flatMap((entry) =>
    entry.isSymbolicLink() ? [join(folder, entry.name)] : [],
  );
  const links = { all, outward: all.filter(leadsOutOfSystem) };
  // A change within the same tick of the clock would not show.
  if (Date.now() - (ctimeMs ?? 0) > LONGEST_TICK_MS) listed.set(folder, { ...links, stamp });
  return links;
}

/** Only the first hop is looked at, since /usr/bin and Homebrew have thousands of links. */
function leadsOutOfSystem(link: string): boolean {
  try {
    return !/^\/(usr|s?bin|lib\w*|etc|opt|nix|snap)\//.test(resolve(dirname(link), readlinkSync(link)));
  } catch {
    return false;
  }
}

/** A program with its installation. Naming a socket or a data file as a program must not uncover it. */
export function programPaths(program: string): string[] {
  if (!isProgram(program)) return [];
  return [...new Set([program, realPath(program)])].map((file) => {
    const installation = installationOf(dirname(file));
    return installation === dirname(file) && basename(installation) !== "bin" ? file : installation;
  });
}

function isProgram(path: string): boolean {
  const stats = isAbsolute(path) ? inspectTarget(path) : undefined;
  return stats !== undefined && stats.isFile() && (stats.mode & 0o100) !== 0;
}

/** The installation that a folder of programs is part of, or else that folder. The home, ~/.local and a repository hold more. */
function installationOf(folder: string): string {
  const packages = /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
  if (packages !== undefined) return packages;
  const parent = dirname(folder);
  const has = (name: string): boolean => existsSync(join(parent, name));
  const holdsMore = contains(parent, join(homedir(), ".local")) || has(".git");
  return basename(folder) === "bin" && INSTALLATION_PARTS.some(has) && !holdsMore ? parent : folder;
}
