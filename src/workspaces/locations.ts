import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import envPaths from "env-paths";
import { expandPath, realPath } from "../base/paths.ts";

const platform = envPaths("patchgate", { suffix: "" });

interface StateLocations {
  /** Where a new installation keeps its state. */
  usual: string;
  /** Where version 0.1.0 kept it, if that is another folder and it exists. */
  earlier?: string;
}

/**
 * Worktrees lie below the state directory, so its path must be short and have no space, which macOS's
 * `Application Support` has. On Windows, a packaged client such as Claude Desktop gets a private copy of what is
 * created below AppData, and the terminal would not see its proposals.
 */
export function stateLocations(): StateLocations {
  // On Linux, env-paths' `log` is the XDG state directory.
  if (process.platform === "linux") return { usual: platform.log };
  return {
    usual: join(homedir(), ".patchgate"),
    ...(existsSync(platform.data) && { earlier: platform.data }),
  };
}

export function stateDirectory(env: NodeJS.ProcessEnv): string {
  const { usual, earlier = usual } = stateLocations();
  return realPath(expandPath(env["PATCHGATE_STATE_DIR"] || earlier, process.cwd()));
}

export interface ConfigLocation {
  file: string;
  /** A file that the user named must exist. The default one need not. */
  named: boolean;
}

export function configLocation(flag: string | undefined, env: NodeJS.ProcessEnv): ConfigLocation {
  const named = flag ?? (env["PATCHGATE_CONFIG"] || undefined);
  const file = expandPath(named ?? join(platform.config, "config.json"), process.cwd());
  return { file, named: named !== undefined };
}

/** Engineering Bridge keeps its state in these files, each named by the configuration's path and a suffix. */
export const SIDECAR_SUFFIXES = {
  workspaces: ".managed-workspaces.json",
  profiles: ".validation-profiles.json",
  proposals: ".controlled-patches.json",
} as const;
