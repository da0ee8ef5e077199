const PRIVATE_FOLDER = "/run/";

/**
 * The name under which Linux's sandbox shows the state directory's worktrees, if its own path passes through a hidden
 * folder such as `.local`. Static file servers and watchers ignore whatever lies below one, so tests would fail there
 * and pass in the checkout. The name is as long as the path, so one can replace the other even in a binary file.
 */
export function stateAlias(stateDir: string): string | undefined {
  const room = Buffer.byteLength(stateDir) - PRIVATE_FOLDER.length;
  if (process.platform !== "linux" || !stateDir.includes("/.") || room < 1) return undefined;
  return PRIVATE_FOLDER + "patchgate".padEnd(room, "-").slice(0, room);
}
