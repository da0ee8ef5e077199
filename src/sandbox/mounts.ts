import { constants, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { nearestRule, outerFirst, rulesFor, type AccessRule, type StandIn } from "./confinement.ts";
import { inspectTarget } from "./inspect.ts";
import { withFixedListings, withStandIn } from "./rebuilt-folders.ts";
import { SYSTEM_PATHS, toolchainPaths } from "./toolchains.ts";

/** A `private` folder starts empty and is writable. `source` is what shows at `path`, or where a `link` leads. */
export interface Mount {
  access: AccessRule["access"] | "private" | "link";
  path: string;
  source?: string;
}

type MountRule = Mount & Pick<AccessRule, "alias">;

/** Other programs' temporary files are here, and the sockets of ssh-agent, Docker, X11 and the session bus. */
const SHARED_FOLDERS = ["/tmp", "/var/tmp", "/run", "/var/run", "/dev/shm"];

/** The rules, under empty folders in place of the shared ones. */
export function withPrivateFolders(rules: readonly AccessRule[]): MountRule[] {
  const shared = rulesFor("none", [...SHARED_FOLDERS, process.env["XDG_RUNTIME_DIR"] ?? "/run"]);
  return outerFirst<MountRule>([
    ...shared.map((rule) => ({ ...rule, access: "private" as const })),
    ...rules,
  ]);
}

/** The mounts that give Linux's sandbox its view of the files, outer ones first. */
export function planMounts(
  rules: readonly AccessRule[],
  env: Record<string, string>,
  standIns: readonly StandIn[] = [],
): Mount[] {
  const named = withPrivateFolders(rules);
  const isCoveredUp = (path: string): boolean => {
    const mount = nearestRule(named, path);
    return mount?.access === "private" && mount.path !== path;
  };
  const tools = toolchainPaths(env, isCoveredUp);
  const needed = rulesFor("read", [...SYSTEM_PATHS, homedir(), ...tools]).filter(
    ({ path, alias }) => isCoveredUp(path) || (isCoveredUp(alias) && nearestRule(named, path) === undefined),
  );
  const visible = outerFirst([...needed, ...named]);
  const mounts = outerFirst<Mount>([
    ...visible,
    ...exposedSockets(visible),
    ...lostLinks([...needed, ...rules], visible),
  ]).filter((mount) => !isNeedless(mount, visible));
  const hidden = rules.filter(({ path }) => mounts.some((at) => at.path === path && at.access === "none"));
  return withFixedListings(standIns.reduce(withStandIn, mounts), hidden);
}

/** What lies in a hidden or unreachable folder is hidden already, and a read-only folder covers what is in it. */
function isNeedless({ access, path }: Mount, mounts: readonly Mount[]): boolean {
  if (access === "none" && !isReachable(path)) return true;
  return (access === "none" || access === "read") && nearestRule(mounts, dirname(path))?.access === access;
}

/** A read-only mount does not stop a connection to a socket on it. */
function exposedSockets(visible: readonly Mount[]): Mount[] {
  const table = readFileSync("/proc/net/unix", "utf8");
  const bound = [...new Set(table.match(/(?<=\d )\/.*/g))].filter((path) => inspectTarget(path)?.isSocket());
  return rulesFor("none", bound).filter(({ path }) => {
    const mount = nearestRule(visible, path);
    return mount === undefined || (mount.access === "read" && mount.path !== path);
  });
}

/** In the sandbox root cannot enter other users' private folders, so what lies there needs no mount and cannot get one. */
function isReachable(path: string): boolean {
  const folder = dirname(path);
  if (process.getuid?.() !== 0 || folder === path) return true;
  const { uid, gid, mode } = inspectTarget(folder) ?? { uid: -1, gid: -1, mode: 0 };
  const enter = process.getgroups?.().includes(gid) ? constants.S_IXGRP : constants.S_IXOTH;
  return (uid === 0 || (mode & enter) !== 0) && isReachable(folder);
}

/** Links that lay in a folder which is now empty, such as those that fnm keeps in /run/user. */
function lostLinks(rules: readonly AccessRule[], mounts: readonly Mount[]): Mount[] {
  const lost = rules.filter(({ access, path, alias }) => {
    const around = nearestRule(mounts, alias)?.access;
    return access !== "none" && alias !== path && (around === "private" || around === "none");
  });
  return lost
    .filter(({ alias }) => !lost.some((link) => alias.startsWith(`${link.alias}/`)))
    .map(({ path, alias }) => ({ access: "link", path: alias, source: path }));
}
