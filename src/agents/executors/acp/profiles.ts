import { randomUUID } from "node:crypto";
import { cpSync, existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import type { HomePaths } from "../assignment.ts";
import type { Session } from "../session.ts";

/** How one Agent Client Protocol agent is started. The protocol itself enforces nothing. */
export interface AcpProfile {
  setAside?: readonly string[];
  launch(session: Session): { args: string[]; env?: Record<string, string>; home?: HomePaths };
}

export const owners: AcpProfile = { launch: () => ({ args: [] }) };

export const opencode: AcpProfile = {
  // OpenCode runs the plugins in this folder, whatever its switches say.
  setAside: [".opencode"],
  launch({ executor, assignment, env, scratch }) {
    const folder = (variable: string, fallback: string): string =>
      join(env[variable] ?? join(homedir(), fallback), "opencode");
    // These are denials, not questions, because OpenCode ends its turn at a question that is refused.
    const permission = {
      "*": "deny",
      read: "allow",
      glob: "allow",
      grep: "allow",
      list: "allow",
      todowrite: "allow",
      edit: assignment.access === "write" ? { "*": "allow", ".git": "deny", ".git/*": "deny" } : "deny",
      bash: executor.allow_shell ? "allow" : "deny",
    };
    const config = {
      model: assignment.model,
      // An agent's rules are applied after the user's, whereas top-level ones would be merged with them.
      agent: { patchgate: { mode: "primary", permission } },
      default_agent: "patchgate",
      share: "disabled",
      snapshot: false,
      // Both would run the repository's own programs.
      formatter: false,
      lsp: false,
    };
    const customConfig = env["OPENCODE_CONFIG"];
    return {
      args: ["acp"],
      env: {
        XDG_CONFIG_HOME: copyConfig(folder("XDG_CONFIG_HOME", ".config"), join(scratch, "config")),
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_PURE: "1",
        // OpenCode also listens on a local port, which by default anyone may use.
        OPENCODE_SERVER_PASSWORD: randomUUID(),
      },
      home: {
        readable: customConfig ? [customConfig] : [],
        writable: [
          folder("XDG_DATA_HOME", ".local/share"),
          folder("XDG_STATE_HOME", ".local/state"),
          folder("XDG_CACHE_HOME", ".cache"),
        ],
      },
    };
  },
};

/** OpenCode writes to its configuration folder, so it gets a copy, without the code that it would load from there. */
function copyConfig(users: string, configHome: string): string {
  const filter = (path: string): boolean =>
    existsSync(path) && !/^(node_modules|plugins?|tools?|package.*|bun\.lock)$/.test(relative(users, path));
  if (existsSync(users))
    cpSync(users, join(configHome, "opencode"), { recursive: true, dereference: true, filter });
  return configHome;
}

export const gemini: AcpProfile = {
  // Gemini CLI loads both from a folder that the user trusts, and trust covers everything below a folder.
  setAside: [".gemini", ".env"],
  launch({ assignment: { model } }) {
    const folder = join(homedir(), ".gemini");
    const configuration = ["settings.json", "trustedFolders.json", "GEMINI.md", "extensions", "policies"];
    return {
      args: [
        "--acp",
        "--approval-mode=default",
        "--extensions=none",
        // A list that names no real server allows none.
        `--allowed-mcp-server-names=${randomUUID()}`,
        ...(model === undefined ? [] : [`--model=${model}`]),
      ],
      home: { writable: [folder], readable: configuration.map((name) => join(folder, name)) },
    };
  },
};
