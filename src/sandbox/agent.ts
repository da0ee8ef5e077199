import { mkdirSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import { startChild, type Child, type Command } from "../base/process/child.ts";
import type { Surroundings } from "./environment.ts";
import type { Sandbox } from "./sandbox.ts";
import { worktreeConfinement } from "./worktree-confinement.ts";

/** What an agent needs of the owner's home. */
interface AgentPaths {
  readable: readonly string[];
  /** They are made if they do not exist. */
  writable: readonly string[];
  /** Writable too, as the owner has listed them. */
  state: readonly string[];
}

/** Starts a coding agent on this machine. Unlike a step, it takes input, and has the network and its own login. */
export function startAgent(
  command: Command,
  sandbox: Sandbox,
  surroundings: Surroundings,
  paths: AgentPaths,
): Child {
  const usual = worktreeConfinement(surroundings);
  // The sandbox cannot open a folder that does not exist yet, and the agent could not make it there.
  for (const folder of paths.writable) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return startChild(
    sandbox.confine(command, {
      ...usual,
      writable: [...usual.writable, surroundings.worktree.tempDir],
      readOnly: [
        ...programFolders(command, surroundings.repository.root),
        ...usual.readOnly,
        ...paths.readable,
      ],
      logins: [...paths.writable, ...paths.state],
      network: true,
    }),
  );
}

/** The sandbox hides the temp folders and the checkout, and so would hide a program or script that is kept in one. */
function programFolders({ argv }: Command, checkout: string): string[] {
  const inTemp = /^\/(var\/)?tmp\/./;
  return argv
    .slice(0, 2)
    .filter((word) => isAbsolute(word))
    .flatMap((path) => [path, realPath(path)])
    .filter((path) => inTemp.test(path) || contains(checkout, path))
    .map((path) => {
      const packages = /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
      return packages ?? (inTemp.test(dirname(path)) && !contains(checkout, path) ? dirname(path) : path);
    });
}
