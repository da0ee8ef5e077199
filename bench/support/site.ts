import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioServerTransport as StreamTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

export const PROJECT = resolve(import.meta.dirname, "../..");
export const PROGRAM = join(PROJECT, "dist/patchgate.js");

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), "patchgate-bench-")));
process.on("exit", () => {
  // A resident runner goes on writing until it sees that its state directory is gone.
  const moved = `${scratch}-ended`;
  renameSync(scratch, moved);
  rmSync(moved, { recursive: true, force: true, maxRetries: 5 });
});

const gitConfig = join(scratch, "gitconfig");
writeFileSync(gitConfig, "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n");
Object.assign(process.env, { GIT_CONFIG_GLOBAL: gitConfig, GIT_CONFIG_NOSYSTEM: "1" });

export function git(cwd: string, args: string[], input?: string): string {
  return execFileSync("git", args, {
    cwd,
    input,
    encoding: "utf8",
    maxBuffer: 1 << 28,
    stdio: "pipe",
  }).trimEnd();
}

export interface Site {
  root: string;
  stateDir: string;
  env: NodeJS.ProcessEnv;
}

let sites = 0;

/** A fresh state directory, and a configuration in which `root` is the writable workspace `app`. */
export function createSite(root: string, policy: object = {}): Site {
  const home = join(scratch, `site-${sites++}`);
  mkdirSync(home);
  const [stateDir, config] = [join(home, "state"), join(home, "config.json")];
  writeFileSync(config, JSON.stringify([{ id: "app", root, allow_write: true, ...policy }]));
  return { root, stateDir, env: { ...process.env, PATCHGATE_STATE_DIR: stateDir, PATCHGATE_CONFIG: config } };
}

// oxlint-disable-next-line typescript/no-explicit-any -- a tool's JSON
export type Json = any;

export interface Server {
  pid: number;
  client: Client;
  /** The result, or `{error}`. */
  attempt(tool: string, args: object): Promise<Json>;
  call(tool: string, args: object): Promise<Json>;
  /** Sends the signal to the server's whole process group, and waits for its end. */
  end(signal?: NodeJS.Signals): Promise<void>;
}

/** A real client, connected to a server that leads its own process group. */
export async function connect({ env }: Site, args = [PROGRAM, "serve"]): Promise<Server> {
  const child = spawn(process.execPath, args, { env, detached: true, stdio: ["pipe", "pipe", "inherit"] });
  child.stdin.on("error", () => undefined);
  const pid = child.pid as number;
  const client = new Client({ name: "bench", version: "0" });
  const ended = new Promise((done) => child.once("exit", done)).then(() => client.close());
  // The SDK's client transport cannot start a process group. This one speaks the same framing over any streams.
  await client.connect(new StreamTransport(child.stdout, child.stdin));
  const attempt = async (name: string, input: object): Promise<Json> => {
    const result: Json = await client.callTool({ name, arguments: { ...input } });
    return JSON.parse(result.content[0].text);
  };
  return {
    pid,
    client,
    attempt,
    async call(name, input) {
      const result = await attempt(name, input);
      if (result.error) throw new Error(`${name}: ${JSON.stringify(result.error)}`);
      return result;
    },
    async end(signal = "SIGTERM") {
      process.kill(-pid, signal);
      await ended;
    },
  };
}

export function submitter(server: Server, root: string): (diff: string) => Promise<string> {
  const base_head = git(root, ["rev-parse", "HEAD"]);
  return async (diff) =>
    (await server.call("submit_controlled_patch", { workspace_id: "app", base_head, diff })).task_id;
}
