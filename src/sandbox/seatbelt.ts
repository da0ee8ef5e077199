import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { realPath } from "../base/paths.ts";
import type { Command } from "../base/process/child.ts";
import { nearestRule, outerFirst, type AccessRule, type Confinement } from "./confinement.ts";
import { entriesOf } from "./inspect.ts";

function machServices(names: string): string {
  const filters = names.split(" ").map((name) => `(global-name "com.apple.${name}")`);
  return `(allow mach-lookup ${filters.join(" ")})`;
}

/** The folder that macOS gives each user, and that `mktemp` and the JVM use whatever TMPDIR says. */
const USER_TEMP = "^/private/var/folders/[^/]+/[^/]+/T/";

/** Named one by one, since a rule for an operation wins over a later one for `file-read*`. */
const READING = "file-read-data file-read-metadata file-read-xattr";

const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  // The owner's terminals.
  '(deny file-read-data file-write* (require-all (regex #"^/dev/ttys") (require-not (extension "com.apple.sandbox.pty"))))',
  // The temp folders of other runs.
  '(deny file-read-data (regex #"^/private/tmp/pg-"))',
  // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a read-only descriptor.
  "(deny system-fcntl (fcntl-command 80 110))",
  // These would start a program outside the sandbox, and so could many a service.
  "(deny appleevent-send)",
  "(deny lsopen)",
  "(deny mach-lookup)",
  machServices("system.opendirectoryd.libinfo system.opendirectoryd.membership bsd.dirhelper"),
  machServices("logd system.logger system.notification_center PowerManagement.control FSEvents"),
  machServices("fonts FontObjectsServer"),
  // Older uv and reqwest panic when they cannot ask for the system's proxy.
  machServices("SystemConfiguration.configd"),
  // The processes of one Chromium find each other by such a service.
  '(allow mach-lookup (global-name-regex #"[.]MachPortRendezvousServer[.]"))',
  // Another process's arguments and variables can hold secrets.
  "(deny signal process-info* mach-priv-task-port)",
  "(allow signal process-info* mach-priv-task-port (target same-sandbox))",
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  "(deny user-preference-write)",
  // This covers Unix sockets too.
  "(deny network*)",
  // The JVM binds the loopback as ::ffff:127.0.0.1, which `localhost` does not match.
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];

/** Go, curl and Swift check certificates through these. */
const CERTIFICATES = machServices("trustd.agent");

const NETWORK: Record<Confinement["network"], string[]> = {
  loopback: [],
  proxy: [CERTIFICATES],
  all: [
    CERTIFICATES,
    '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
    machServices("SecurityServer securityd.xpc ocspd networkd SystemConfiguration.DNSConfiguration"),
  ],
};

/**
 * What bare `mktemp` makes, and the socket by which Mockito attaches to its own JVM. The folder cannot be listed, so
 * the random names of the owner's own files stay unknown.
 */
const OWN_TEMP_FILES = [
  `(allow ${READING} file-write* (regex #"${USER_TEMP}tmp[.]"))`,
  `(allow ${READING} file-write* network-bind network-outbound (regex #"${USER_TEMP}[.](java|attach)_pid"))`,
];

/** The attach sockets of the owner's JVMs, through which code could be loaded into them. */
function ownersJvms(): string[] {
  const folder = realPath(tmpdir());
  return entriesOf(folder).flatMap(({ name }) => (name.startsWith(".java_pid") ? [join(folder, name)] : []));
}

/** A later rule overrides an earlier one. Paths go in as parameters, so no name can add to the profile. */
export function confineWithSeatbelt(
  sandboxExec: string,
  command: Command,
  accessRules: readonly AccessRule[],
  { network, closedPorts = [] }: Pick<Confinement, "network" | "closedPorts">,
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
    ...NETWORK[network],
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
    ...rules.flatMap(({ access, path }) => pathClauses(access, parameter(path))),
    ...OWN_TEMP_FILES,
    ...ownersJvms().map((path) => `(deny file-write* network-outbound (literal ${parameter(path)}))`),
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

/**
 * A hidden file must look absent: Yarn aborts at an rc file that exists above its project and cannot be read. Folders
 * and links still show, or no path through them to a worktree would resolve.
 */
function pathClauses(access: AccessRule["access"], path: string): string[] {
  const below = `(subpath ${path})`;
  if (access === "none") {
    return [
      `(deny file-read-data file-read-xattr file-write* ${below})`,
      `(deny file-read-metadata (require-all (vnode-type REGULAR-FILE) ${below}))`,
    ];
  }
  if (access === "write") return [`(allow ${READING} file-write* network-bind network-outbound ${below})`];
  return [
    `(allow ${READING} ${below})`,
    `(deny file-write* ${below})`,
    `(allow network-outbound (literal ${path}))`,
  ];
}
