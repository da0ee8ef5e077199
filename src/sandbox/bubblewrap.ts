import { realPath } from "../base/paths.ts";
import type { Command } from "../base/process/child.ts";
import type { AccessRule, Confinement } from "./confinement.ts";
import { inspectTarget } from "./inspect.ts";
import { planMounts, type Mount } from "./mounts.ts";

const ISOLATION = [
  "--unshare-all", // In its own pid namespace, even a process that calls setsid ends with the sandbox.
  "--die-with-parent",
  "--cap-drop", // Root would otherwise keep the right to undo the mounts.
  "ALL",
];

const READ_ONLY_SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];

/**
 * Needs no `--new-session`: `startChild` leaves no terminal to reach, and the process group stays killable.
 * `tempBytes` bounds each of the writable folders that are held in memory.
 */
export function confineWithBubblewrap(
  bwrap: string,
  { argv, cwd, env }: Command,
  rules: readonly AccessRule[],
  confinement: Pick<Confinement, "network" | "programs" | "standIns" | "cwdAlias"> & { tempBytes?: number },
): Command {
  const mounts = planMounts(rules, env, confinement);
  const emptied = mounts.filter(({ access, path }) => access === "none" && isFolder(path));
  const size = confinement.tempBytes === undefined ? [] : ["--size", String(confinement.tempBytes)];
  const { cwdAlias } = confinement;
  return {
    argv: [
      bwrap,
      ...ISOLATION,
      ...(confinement.network ? ["--share-net"] : []),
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
    // As root, tar would try to restore owners, and the sandbox has only one user.
    env: { TAR_OPTIONS: "--no-same-owner", ...env, TMPDIR: "/tmp" },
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
