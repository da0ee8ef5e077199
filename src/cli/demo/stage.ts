import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PatchgateError, type ErrorBody } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { gitText } from "../../base/git/run.ts";

export const WORKSPACE = "shop";

/** A scratch repository, and an MCP client connected to a server for it. */
export interface Stage extends AsyncDisposable {
  /** Holds the repository, the state directory and the configuration. */
  folder: string;
  root: string;
  stateDir: string;
  git(...args: string[]): Promise<string>;
  /** Throws a refusal as a `PatchgateError`. */
  call<Result>(tool: string, args: Record<string, unknown>): Promise<Result>;
}

interface StageOptions {
  /** The start of the scratch folder's path. */
  prefix?: string;
  config?: object;
  /** Further variables for the server. */
  variables?: (folder: string) => NodeJS.ProcessEnv;
  /** Ends the calls under way. */
  signal?: AbortSignal;
}

/** Nothing of the user's is read or written: the state, the configuration and git's settings are scratch too. */
export async function openStage(
  files: Record<string, string>,
  { prefix = join(tmpdir(), "patchgate-demo-"), config = {}, variables, signal }: StageOptions = {},
): Promise<Stage> {
  const folder = realpathSync.native(mkdtempSync(prefix));
  const client = new Client({ name: "patchgate-demo", version: VERSION });
  const close = async (): Promise<void> => {
    await client.close();
    // A runner may still be ending. Unlike `rmSync`, this lists the folder again for each retry.
    await rm(folder, { recursive: true, force: true, maxRetries: 10 });
  };
  const root = join(folder, WORKSPACE);
  const scratchSettings = {
    PATCHGATE_STATE_DIR: join(folder, "state"),
    PATCHGATE_CONFIG: join(folder, "config.json"),
    GIT_CONFIG_GLOBAL: join(folder, "gitconfig"),
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const env = { ...variables?.(folder), ...scratchSettings };
  const git = (...args: string[]): Promise<string> => gitText({ cwd: root, env: scratchSettings }, args);
  try {
    writeFileSync(env.PATCHGATE_CONFIG, JSON.stringify(config));
    writeFileSync(env.GIT_CONFIG_GLOBAL, "[user]\nname = Patchgate demo\nemail = demo@localhost\n");
    mkdirSync(root);
    for (const [name, content] of Object.entries(files)) writeFileSync(join(root, name), content);
    await git("init", "--quiet", "--initial-branch=main");
    await git("add", "--all");
    await git("commit", "--quiet", "--message=Add the cart");
    const program = fileURLToPath(new URL("patchgate.js", import.meta.url));
    const args = [program, "serve", root, "--allow-write"];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    folder,
    root,
    stateDir: env.PATCHGATE_STATE_DIR,
    git,
    async call<Result>(name: string, args: Record<string, unknown>): Promise<Result> {
      const { isError, content, structuredContent } = await client.callTool(
        { name, arguments: args },
        { signal },
      );
      if (!isError) return structuredContent as Result;
      const { error } = JSON.parse((content[0] as { text: string }).text) as { error: ErrorBody };
      throw new PatchgateError(error.code, error.message, error.hint, error.details);
    },
    [Symbol.asyncDispose]: close,
  };
}
