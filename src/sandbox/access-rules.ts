import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import { inspectTarget } from "./inspect.ts";
import { nearestRule, outerFirst, rulesFor, type AccessRule, type Confinement } from "./confinement.ts";
import { credentialPaths } from "./credentials.ts";
import type { SandboxSettings } from "./settings.ts";
import { SYSTEM_PATHS, toolchainPaths } from "./toolchains.ts";

/** The top-level folders that belong to Linux or macOS. Any other, such as /home, /mnt or /data, holds people's files. */
const SYSTEM =
  /^(s?bin|lib\w*|usr|etc|opt|var|nix|gnu|snap|sys|proc|dev|run|tmp|System|Library|Applications|private)$/;

const DATA_IN_SYSTEM = [
  "/var/backups /var/log /var/mail /var/spool /var/www /var/home /var/lib/docker /var/lib/containers",
  "/private/tmp /private/var/tmp /private/var/folders",
].flatMap((line) => line.split(" "));

/** Of two rules for one path the later holds: the owner can uncover a credential, but not open the whole checkout. */
export function accessRules(
  confinement: Confinement,
  { sandbox_allow: allow, close_home = true }: SandboxSettings,
  env: Record<string, string>,
): AccessRule[] {
  const logins = rulesFor("write", confinement.logins ?? []);
  const named = [
    ...rulesFor("none", credentialPaths()).filter(({ path }) => nearestRule(logins, path) === undefined),
    ...logins,
    ...rulesFor("read", allow?.read ?? []),
    ...rulesFor("write", allow?.write ?? []),
    ...rulesFor("read", confinement.readOnly),
    ...rulesFor("write", confinement.writable),
    ...rulesFor("none", confinement.hidden),
  ];
  return close_home ? [...closedHome(outerFirst(named), env), ...named] : named;
}

/** Closes the home and people's other folders, and opens the toolchains in them where no other rule decides. */
function closedHome(named: readonly AccessRule[], env: Record<string, string>): AccessRule[] {
  const others = readdirSync("/")
    .filter((name) => !SYSTEM.test(name))
    .map((name) => join("/", name));
  const closed = rulesFor("none", [homedir(), ...others, ...DATA_IN_SYSTEM]).filter(
    ({ path }) => path !== "/" && inspectTarget(path)?.isDirectory(),
  );
  const isClosed = (path: string): boolean => closed.some((rule) => contains(rule.path, path));
  const home = realPath(homedir());
  const toolchains = rulesFor("read", [...SYSTEM_PATHS, ...toolchainPaths(env, isClosed)]).filter(
    ({ path, alias }) =>
      (isClosed(path) || isClosed(alias)) && !contains(path, home) && nearestRule(named, path) === undefined,
  );
  return [...toolchains, ...closed];
}
