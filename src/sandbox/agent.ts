import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import { startChild, type Child, type Command } from "../base/process/child.ts";
import type { Surroundings } from "./environment.ts";
import { inspectTarget } from "./inspect.ts";
import type { Sandbox } from "./sandbox.ts";
import { programPaths } from "./toolchains.ts";
import { withSystemStandIns, worktreeConfinement } from "./worktree-confinement.ts";

/** What an agent needs of the owner's home. */
interface AgentPaths {
  readable: readonly string[];
  /** They are made if they do not exist. */
  writable: readonly string[];
  /** Writable too, as the owner has listed them. */
  state: readonly string[];
}

/** Starts a coding agent on this machine. It sees what a step sees, and also has the network and its own login. */
export function startAgent(
  command: Command,
  sandbox: Sandbox,
  surroundings: Surroundings,
  paths: AgentPaths,
): Child {
  const usual = worktreeConfinement(surroundings);
  // The sandbox cannot open a folder that does not exist yet, and the agent could not make it there.
  for (const folder of paths.writable) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { tempDir } = surroundings.worktree;
  const standIns =
    sandbox.kind === "bubblewrap"
      ? withSystemStandIns(usual.standIns, surroundings.stateDir, dirname(tempDir), homedir())
      : [];
  return startChild(
    sandbox.confine(command, {
      ...usual,
      writable: [...usual.writable, tempDir],
      readOnly: [
        ...programFolders(command, surroundings.repository.root),
        ...usual.readOnly,
        ...paths.readable,
      ],
      standIns,
      logins: [...paths.writable, ...paths.state],
      network: "all",
    }),
  );
}

/** The owner has named the agent's program, and perhaps its script. Each shows with its installation, wherever it is kept. */
function programFolders({ argv }: Command, checkout: string): string[] {
  const holdsMore = (folder: string): boolean =>
    [checkout, homedir(), "/tmp", "/var/tmp"].some((path) => contains(folder, path)) ||
    contains(checkout, folder);
  return argv
    .slice(0, 2)
    .filter((word) => isAbsolute(word) && inspectTarget(word)?.isFile())
    .flatMap((path) => [path, realPath(path)])
    .flatMap((path) => {
      const packages = /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
      return packages ?? (holdsMore(dirname(path)) ? path : [dirname(path), ...programPaths(path)]);
    });
}
