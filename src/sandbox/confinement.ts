import { existsSync } from "node:fs";
import { contains, expandPath, realPath } from "../base/paths.ts";
import type { Namespaces } from "./namespaces.ts";

/**
 * What a confined program may reach. Of what is unnamed, it can read the system and the toolchains.
 * The rule for the nearest enclosing path holds, so a worktree can be writable inside a hidden
 * state directory. A path that does not exist is left out.
 */
export interface Confinement {
  writable: readonly string[];
  readOnly: readonly string[];
  hidden: readonly string[];
  /** Writable, with the credentials inside. A login is renewed by a rename, which a mount of that file would stop. */
  logins?: readonly string[];
  /** Linux only. */
  standIns?: readonly StandIn[];
  /** Linux only. The working folder shows at this path too, and the program starts there. */
  cwdAlias?: string;
  /** `proxy` is a loopback on which the registry proxy listens. */
  network: "loopback" | "proxy" | "all";
  /** Linux only. They hold the loopback, if it is not to be a new one. */
  namespaces?: Namespaces;
  /** Linux only. They hold these very rules already, and a loopback. */
  view?: Namespaces;
  /** macOS only, where the loopback is the machine's: the ports of the owner's servers. */
  closedPorts?: readonly number[];
}

/** The file or folder `source` shows at `path`, read-only, in place of the one that is there. */
export interface StandIn {
  path: string;
  source: string;
  /** Whatever file it has is the same as the one that it covers. */
  isCopy?: boolean;
}

export interface AccessRule {
  access: "write" | "read" | "none";
  /** With links resolved. */
  path: string;
  /** As it was named. */
  alias: string;
}

export function rulesFor(access: AccessRule["access"], paths: readonly string[]): AccessRule[] {
  return paths
    .map((path) => expandPath(path, "/"))
    .filter((alias) => existsSync(alias))
    .map((alias) => ({ access, path: realPath(alias), alias }));
}

/** Keeps the last rule for each path, and puts outer paths first. */
export function outerFirst<Rule extends { path: string }>(rules: readonly Rule[]): Rule[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  return [...byPath.values()].toSorted((a, b) => a.path.length - b.path.length);
}

/** The rule that decides for `path`, among rules that are ordered outer first. */
export function nearestRule<Rule extends { path: string }>(
  rules: readonly Rule[],
  path: string,
): Rule | undefined {
  return rules.findLast((rule) => path.startsWith(rule.path) && contains(rule.path, path));
}
