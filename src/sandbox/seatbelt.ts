import { dirname } from "node:path";
import type { Command } from "../base/process/child.ts";
import { nearestRule, outerFirst, type AccessRule, type Confinement } from "./confinement.ts";

function machServices(names: string): string {
  const filters = names.split(" ").map((name) => `(global-name "com.apple.${name}")`);
  return `(allow mach-lookup ${filters.join(" ")})`;
}

const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  // Apple's tools ask the system for their temp and cache folders, whatever TMPDIR says.
  '(allow file-write* (subpath "/dev") (subpath "/private/tmp") (subpath "/private/var/folders"))',
  // The temp folders of other runs.
  '(deny file-read-data file-write* (regex #"^/private/tmp/pg-"))',
  // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a read-only descriptor.
  "(deny system-fcntl (fcntl-command 80 110))",
  // These would start a program outside the sandbox, and so could many a service.
  "(deny appleevent-send)",
  "(deny lsopen)",
  "(deny mach-lookup)",
  machServices("system.opendirectoryd.libinfo system.opendirectoryd.membership bsd.dirhelper"),
  machServices("logd system.logger system.notification_center PowerManagement.control FSEvents"),
  machServices("fonts FontObjectsServer"),
  // The processes of one Chromium find each other by such a service.
  '(allow mach-lookup (global-name-regex #"[.]MachPortRendezvousServer[.]"))',
  "(deny signal)",
  "(allow signal (target same-sandbox))",
  // This covers Unix sockets too.
  "(deny network*)",
  // The JVM binds the loopback as ::ffff:127.0.0.1, which `localhost` does not match.
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];

const NETWORK = [
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  machServices("SecurityServer securityd.xpc trustd.agent ocspd"),
  machServices("networkd SystemConfiguration.DNSConfiguration SystemConfiguration.configd"),
];

/** A later rule overrides an earlier one. Paths go in as parameters, so no name can add to the profile. */
export function confineWithSeatbelt(
  sandboxExec: string,
  command: Command,
  accessRules: readonly AccessRule[],
  { network }: Pick<Confinement, "network">,
): Command {
  const rules = outerFirst(accessRules);
  const paths = new Map<string, string>();
  const parameter = (path: string): string => {
    if (!paths.has(path)) paths.set(path, `PATH${paths.size}`);
    return `(param "${paths.get(path)}")`;
  };
  const visible = rules.filter(({ access }) => access !== "none").map(({ path }) => path);
  const profile = [
    ...BASE,
    ...(network ? NETWORK : []),
    ...rules.flatMap(({ access, path }) => pathClauses(access, parameter(path))),
    // Bun lists every folder above the one that it starts in.
    ...[...new Set(visible.flatMap(foldersAbove))]
      .filter((path) => nearestRule(rules, path)?.access === "none" || path.startsWith("/private/tmp/pg-"))
      .map((path) => `(allow file-read-data (literal ${parameter(path)}))`),
    // Rules go by path, so a folder that moved would take what is in it out of their reach.
    ...[...new Set(rules.flatMap(({ path }) => [path, ...foldersAbove(path)]))].map(
      (path) => `(deny file-write-unlink (require-all (vnode-type DIRECTORY) (literal ${parameter(path)})))`,
    ),
  ];
  const parameters = [...paths].flatMap(([path, name]) => ["-D", `${name}=${path}`]);
  return { ...command, argv: [sandboxExec, "-p", profile.join("\n"), ...parameters, "--", ...command.argv] };
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** Metadata stays readable below a hidden folder, or no path through it to a worktree would resolve. */
function pathClauses(access: AccessRule["access"], path: string): string[] {
  const below = `(subpath ${path})`;
  if (access === "none") return [`(deny file-read-data file-write* ${below})`];
  if (access === "write")
    return [`(allow file-read-data file-write* network-bind network-outbound ${below})`];
  return [
    `(allow file-read-data ${below})`,
    `(deny file-write* ${below})`,
    `(allow network-outbound (literal ${path}))`,
  ];
}
