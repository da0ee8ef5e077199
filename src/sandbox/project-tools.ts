import { delimiter, join } from "node:path";

/** Where preparation puts the project's own programs, from the top of the worktree. */
export const PROJECT_TOOLS = [".venv/bin", "venv/bin", "node_modules/.bin", "vendor/bin"];

/** As in a terminal in which the project's environment is activated. */
export function withProjectTools(env: Record<string, string>, root: string): Record<string, string> {
  const folders = PROJECT_TOOLS.map((folder) =>
    join(root, process.platform === "win32" ? folder.replace(/venv\/bin$/, "venv/Scripts") : folder),
  );
  return { ...env, PATH: [...folders, env["PATH"]].join(delimiter) };
}
