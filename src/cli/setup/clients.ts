import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { allowedEnvironment, setupVariables } from "../../sandbox/variables.ts";
import { layOut } from "./json-edit.ts";

/** How a client starts the server. Every path is absolute, since a client has a PATH and a folder of its own. */
export interface Launch {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

interface Client {
  title: string;
  /** What to do with the entry. */
  instruction: string;
  /** It starts servers with next to no environment, so the entry must carry the owner's. */
  clearsEnvironment?: true;
  entry: (launch: Launch, path: string) => string;
}

const NAME = "patchgate";

export const CLIENTS = {
  "claude-code": {
    title: "Claude Code",
    instruction: "Run this:",
    entry: (launch) => addCommand(["claude", "mcp", "add", "--scope", "user", NAME], launch),
  },
  "claude-desktop": {
    title: "Claude Desktop",
    instruction:
      "Merge this into claude_desktop_config.json (Settings > Developer > Edit Config), and restart:",
    clearsEnvironment: true,
    // The app is not started from a shell, so without this a validation step would not find npm or cargo.
    entry: (launch, PATH) => layOut({ mcpServers: { [NAME]: { ...launch, env: { ...launch.env, PATH } } } }),
  },
  codex: {
    title: "Codex",
    instruction: "Run this:",
    clearsEnvironment: true,
    entry: (launch) => addCommand(["codex", "mcp", "add", NAME], launch),
  },
  cursor: {
    title: "Cursor",
    instruction: "Merge this into ~/.cursor/mcp.json:",
    entry: (launch) => layOut({ mcpServers: { [NAME]: { type: "stdio", ...launch } } }),
  },
  vscode: {
    title: "VS Code",
    instruction: 'Merge this into the mcp.json that "MCP: Open User Configuration" opens:',
    entry: (launch) => layOut({ servers: { [NAME]: { type: "stdio", ...launch } } }),
  },
  opencode: {
    title: "OpenCode",
    instruction: "Merge this into ~/.config/opencode/opencode.json:",
    entry: ({ command, args, env }) =>
      layOut({ mcp: { [NAME]: { type: "local", command: [command, ...args], environment: env } } }),
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof CLIENTS;

export interface ClientEntry {
  client: ClientName;
  instruction: string;
  entry: string;
}

export function launchOf(configFile: string, stateDir: string): Launch {
  const program = fileURLToPath(new URL("patchgate.js", import.meta.url));
  // Clients withhold most variables, and the server must share its state with the terminal.
  const moved = process.env["PATCHGATE_STATE_DIR"] || process.env["XDG_STATE_HOME"];
  return {
    command: lastingPath(process.execPath),
    args: [program, "serve", "--config", configFile],
    env: moved ? { PATCHGATE_STATE_DIR: stateDir } : undefined,
  };
}

/** An upgrade by Homebrew removes `Cellar/NAME/VERSION`, and points the link `opt/NAME` at the new version. */
export function lastingPath(program: string): string {
  const linked = program.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/");
  return existsSync(linked) ? linked : program;
}

export function clientEntry(client: ClientName, launch: Launch, root: string): ClientEntry {
  const { instruction, entry, clearsEnvironment }: Client = CLIENTS[client];
  const path = [...new Set(allowedEnvironment({}, root)["PATH"]?.split(delimiter))].join(delimiter);
  const env = clearsEnvironment ? { ...setupVariables(root), ...launch.env } : launch.env;
  return { client, instruction, entry: entry({ ...launch, env }, path) };
}

function addCommand(start: string[], { command, args, env = {} }: Launch): string {
  const variables = Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
  return [...start, ...variables, "--", command, ...args].map(quote).join(" ");
}

/** For a POSIX shell or, on Windows, for cmd.exe, where no path can hold a double quote. */
function quote(word: string): string {
  if (/^[\w./:=@+-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}
