import { realPath } from "../base/paths.ts";
import type { Command } from "../base/process/child.ts";
import { nearestRule, type AccessRule, type Confinement } from "./confinement.ts";
import { inspectTarget } from "./inspect.ts";
import { planMounts, type Mount } from "./mounts.ts";
import type { Namespaces } from "./namespaces.ts";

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

const OWN_DEVICES_AND_PROCESSES = ["--dev", "/dev", "--proc", "/proc", ...KERNEL_SETTINGS];

type Walls = Pick<Confinement, "network" | "namespaces" | "standIns" | "cwdAlias"> & { tempBytes?: number };

/**
 * Needs no `--new-session`: `startChild` leaves no terminal to reach, and the process group stays killable.
 * `tempBytes` bounds each of the writable folders that are held in memory.
 */
export function confineWithBubblewrap(
  bwrap: string,
  command: Command,
  rules: readonly AccessRule[],
  walls: Walls,
): Command {
  const joined = walls.network === "all" ? undefined : walls.namespaces;
  const start = [...(joined?.enter(["net"]) ?? []), bwrap, ...ISOLATION];
  const network = walls.network === "all" || joined ? ["--share-net"] : [];
  const files = [
    "--ro-bind",
    "/",
    "/",
    ...OWN_DEVICES_AND_PROCESSES,
    ...viewArguments(command, rules, walls),
  ];
  return started([...start, ...network, ...files], command, walls);
}

/**
 * The command line that makes a view and a loopback for `confineInView`. Undefined if something inside the worktree
 * would be mounted by itself, since that mount would go on showing a file after it has been replaced.
 */
export function viewCommand(
  bwrap: string,
  command: Command,
  rules: readonly AccessRule[],
  walls: Walls,
): string[] | undefined {
  const view = viewArguments(command, rules, walls);
  if (view.some((argument) => argument.startsWith(`${realPath(command.cwd)}/`))) return undefined;
  // Linux mounts a new /proc only where a whole one is there to be covered.
  const system = ["--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"];
  return [bwrap, ...USER, "--unshare-net", ...system, ...view];
}

/** Shares the files and the loopback of `view`. Its processes are its own, so it can neither see nor signal another's. */
export function confineInView(bwrap: string, command: Command, view: Namespaces, walls: Walls): Command {
  const start = [...view.enter(walls.network === "all" ? ["mount"] : ["mount", "net"]), bwrap, ...ISOLATION];
  const memory = [...sizeOf(walls), "--tmpfs", "/dev/shm"];
  const files = ["--dev-bind", "/", "/", ...OWN_DEVICES_AND_PROCESSES, ...memory];
  return started([...start, "--share-net", ...files], command, walls);
}

function started(options: readonly string[], { argv, cwd, env }: Command, { cwdAlias }: Walls): Command {
  return {
    argv: [...options, "--remount-ro", "/dev", "--chdir", cwdAlias ?? realPath(cwd), "--", ...argv],
    cwd,
    // A socket's path may have 107 bytes, which a folder deep in the state directory would use up.
    env: { ...env, TMPDIR: "/tmp" },
  };
}

function viewArguments({ cwd, env }: Command, rules: readonly AccessRule[], walls: Walls): string[] {
  const mounts = planMounts(rules, env, walls.standIns);
  const emptied = mounts.filter(({ access, path }) => access === "none" && isFolder(path));
  const bind = nearestRule(mounts, realPath(cwd))?.access === "write" ? "--bind" : "--ro-bind";
  return [
    ...mounts.flatMap((mount) => mountArguments(mount, sizeOf(walls))),
    ...(walls.cwdAlias ? [bind, realPath(cwd), walls.cwdAlias] : []),
    ...emptied.flatMap(({ path }) => ["--remount-ro", path]),
  ];
}

function sizeOf({ tempBytes }: Walls): string[] {
  return tempBytes === undefined ? [] : ["--size", String(tempBytes)];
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
