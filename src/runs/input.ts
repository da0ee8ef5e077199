import type { Run } from "../base/db/runs.ts";
import type { Config } from "../workspaces/config-schema.ts";
import type { Workspace } from "../workspaces/workspace.ts";

/** What a runner reads from its input. The configuration can hold secrets, so it never goes into the database. */
export interface RunnerInput {
  runId: string;
  kind: Run["kind"];
  stateDir: string;
  config: Config;
  workspace: Workspace;
  client: string;
}

/** Newer versions of Node also end a line at Unicode's two separators, which JSON leaves as they are. */
export function inputLine(input: RunnerInput): string {
  return `${JSON.stringify(input).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
}
