import { realPath } from "../base/paths.ts";
import type { Command } from "../base/process/child.ts";
import type { AccessRule, Confinement } from "./confinement.ts";
import { inspectTarget } from "./inspect.ts";
import { planMounts, type Mount } from "./mounts.ts";

const IS_ROOT = process.getuid?.() === 0;

/** Root is an ordinary user inside. PostgreSQL, Chromium and a nested sandbox refuse to run as root, and tar would chown. */
export function sandboxUid(): number | undefined {
  return IS_ROOT ? 1000 : process.getuid?.();
}

const USER = ["--unshare-user", ...(IS_ROOT ? ["--uid", String(sandboxUid())] : []), "--cap-drop", "ALL"];

const ISOLATION = [
  "--unshare-all", // In its own pid namespace, even a process that calls setsid ends with the sandbox.
  "--die-with-parent",
  ...USER,
];

/** The kernel lets the real root write its settings, even with no capabilities. */
const KERNEL_SETTINGS = IS_ROOT ? ["--ro-bind", "/proc/sys", "/proc/sys"] : [];

/** The command line that makes a loopback, for sandboxes to share. */
export function loopbackCommand(bwrap: string): string[] {
  return [bwrap, ...USER, "--unshare-net", "--dev-bind", "/", "/"];
}

const READ_ONLY_SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", ...KERNEL_SETTINGS];

/**
 * Needs no `--new-session`: `startChild` leaves no terminal to reach, and the process group stays killable.
 * `tempBytes` bounds each of the writable folders that are held in memory.
 */
export function confineWithBubblewrap(
  bwrap: string,
  { argv, cwd, env }: Command,
  rules: readonly AccessRule[],
  confinement: Pick<Confinement, "network" | "namespaces" | "standIns" | "cwdAlias"> & { tempBytes?: number },
): Command {
  const mounts = planMounts(rules, env, confinement.standIns);
  const emptied = mounts.filter(({ access, path }) => access === "none" && isFolder(path));
  const size = confinement.tempBytes === undefined ? [] : ["--size", String(confinement.tempBytes)];
  const { cwdAlias, network } = confinement;
  const joined = network === "all" ? undefined : confinement.namespaces;
  return {
    argv: [
      ...(joined?.enter(["net"]) ?? []),
      bwrap,
      ...ISOLATION,
      ...(network === "all" || joined ? ["--share-net"] : []),
      ...READ_ONLY_SYSTEM,
      ...mounts.flatMap((mount) => mountArguments(mount, size)),
      ...(cwdAlias ? ["--bind", realPath(cwd), cwdAlias] : []),
      ...["/dev", ...emptied.map(({ path }) => path)].flatMap((path) => ["--remount-ro", path]),
      "--chdir",
      cwdAlias ?? realPath(cwd),
      "--",
      ...argv,
    ],
    cwd,
    // A socket's path may have 107 bytes, which a folder deep in the state directory would use up.
    env: { ...env, TMPDIR: "/tmp" },
  };
}

function mountArguments({ access, path, source = path }: Mount, size: readonly string[]): string[] {
  switch (access) {
    case "write":
      return ["--bind", source, path];
    case "read":
      // The owner may remove a file between our look and the mount.
      return ["--ro-bind-try", source, path];
    case "link":
      return ["--symlink", source, path];
    case "private":
      return [...size, "--tmpfs", path];
    case "none":
      return isFolder(path) ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path];
  }
}

/** A folder that is rebuilt inside a stand-in need not exist outside. */
function isFolder(path: string): boolean {
  return inspectTarget(path)?.isDirectory() ?? true;
}
