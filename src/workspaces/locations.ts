import { homedir } from "node:os";
import { join } from "node:path";
import envPaths from "env-paths";
import { expandPath, realPath } from "../base/paths.ts";
import { moveState } from "./move-state.ts";

const platform = envPaths("patchgate", { suffix: "" });

/**
 * Worktrees lie below the state directory, so its path must be short and have no space, which macOS's
 * `Application Support` has. On Windows, a packaged client such as Claude Desktop gets a private copy of what is
 * created below AppData, and the terminal would not see its proposals.
 */
export function usualStateDirectory(): string {
  // On Linux, env-paths' `log` is the XDG state directory.
  return process.platform === "linux" ? platform.log : join(homedir(), ".patchgate");
}

/** On macOS and Windows, state that lies in the platform's data folder is first moved to the usual place. */
export function stateDirectory(env: NodeJS.ProcessEnv): string {
  const named = env["PATCHGATE_STATE_DIR"];
  if (!named && process.platform !== "linux") moveState(platform.data, usualStateDirectory());
  return realPath(expandPath(named || usualStateDirectory(), process.cwd()));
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
