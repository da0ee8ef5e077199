import { existsSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import type { SandboxSettings } from "./settings.ts";
import { TOOLCHAIN_VARIABLES } from "./toolchains.ts";

export const PROXY_VARIABLE = /^(npm_config_|yarn_)?(https?_|all_|no_?)?proxy$/i;

export const MIRROR_VARIABLES = [
  "NPM_CONFIG_REGISTRY PNPM_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER BUN_CONFIG_REGISTRY COREPACK_NPM_REGISTRY",
  "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL GOPROXY GOSUMDB",
].flatMap((line) => line.split(" "));

/** Proxies and mirrors. They name no file, and so hold in a container too. */
const ADDRESSES = [
  "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY",
  ...MIRROR_VARIABLES,
  "COREPACK_INTEGRITY_KEYS PIP_TRUSTED_HOST GONOSUMDB GONOPROXY GOPRIVATE",
].flatMap((line) => line.split(" "));

/** A final `*` matches any ending. Case is ignored, as in `https_proxy` and Windows' `Path`. */
const SYSTEM = [
  "PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_*",
  "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS USERNAME USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA",
  "PROGRAMFILES* COMMONPROGRAMFILES* PROCESSOR_* NUMBER_OF_PROCESSORS",
].flatMap((line) => line.split(" "));

/** How the owner has set up their network and their tools. */
const SETUP = [
  ...ADDRESSES,
  // Certificates, and packages on disk
  "SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS",
  "GIT_SSL_CAINFO CARGO_HTTP_CAINFO PIP_CERT NPM_CONFIG_CAFILE UV_NATIVE_TLS PIP_FIND_LINKS",
  // Where toolchains are installed, and which version is chosen
  ...TOOLCHAIN_VARIABLES,
  "PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN",
].flatMap((line) => line.split(" "));

const ALLOWED = [...SYSTEM, ...SETUP];

/** What a server would lack if its client cleared the environment. A login in an address is left out. */
export function setupVariables(checkout: string): Record<string, string> {
  // The commit's signer needs the agent's socket. No step gets it.
  const variables = Object.entries(pick([...SETUP, "SSH_AUTH_SOCK", "GNUPGHOME"], {}, checkout));
  return Object.fromEntries(variables.map(([name, value]) => [name, withoutUrlLogins(value)]));
}

/** What every step and command gets, unless the owner sets otherwise. */
export const STEP_DEFAULTS = {
  CI: "true", // Test runners neither watch nor prompt, and do not write missing snapshots.
  HUSKY: "0", // Its install script would write to git's configuration.
  CCACHE_NODIRECT: "1", // Its direct mode overlooks a new header that hides another.
  GIT_TERMINAL_PROMPT: "0",
  npm_config_update_notifier: "false",
};

/**
 * The allow-listed part of this process's environment, with what the owner adds. PATH loses its entries
 * inside `checkout`: an activated `.venv` or `node_modules/.bin` there would run the unpatched code.
 */
export function allowedEnvironment(settings: SandboxSettings, checkout: string): Record<string, string> {
  return pick(ALLOWED, settings, checkout);
}

/** What steps and commands get. A container has the image's own PATH and locale, and a shell sets its variables. */
export function stepVariables(
  settings: SandboxSettings,
  checkout: string,
  owners = process.env,
): Record<string, string> {
  if (!settings.container) return pick(ALLOWED, settings, checkout, owners);
  const variables = Object.entries(pick(ADDRESSES, settings, checkout, owners));
  return Object.fromEntries(variables.filter(([name]) => /^[a-z_]\w*$/i.test(name)));
}

function pick(
  allowed: readonly string[],
  settings: SandboxSettings,
  checkout: string,
  owners = process.env,
): Record<string, string> {
  const added = settings.sandbox_allow?.env ?? [];
  const isIn = (patterns: readonly string[], name: string): boolean =>
    patterns.some((pattern) => matches(pattern.toUpperCase(), name));
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(owners)) {
    const upper = name.toUpperCase();
    if (value === undefined || !(isIn(allowed, upper) || isIn(added, upper))) continue;
    if (upper === "PATH") env["PATH"] = pathOutside(checkout, value);
    else
      env[name] = MIRROR_VARIABLES.includes(upper) && !isIn(added, upper) ? withoutUrlLogins(value) : value;
  }
  for (const entry of added) {
    const equals = entry.indexOf("=");
    if (equals > 0) env[entry.slice(0, equals)] = entry.slice(equals + 1);
  }
  return env;
}

export function withoutUrlLogins(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/]+@/g, "");
}

/** Adds options for every JVM, which announces them on its standard error. Those that `env` has already win. */
export function withJvmOptions(
  env: Record<string, string>,
  options: readonly string[],
): Record<string, string> {
  if (options.length === 0) return env;
  return { ...env, JAVA_TOOL_OPTIONS: [...options, env["JAVA_TOOL_OPTIONS"] ?? ""].join(" ").trim() };
}

function matches(pattern: string, name: string): boolean {
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

function pathOutside(checkout: string, path: string): string {
  return path
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(folder) && !contains(checkout, realPath(folder)))
    .join(delimiter);
}
