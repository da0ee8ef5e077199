import type { ExecutorType } from "../../workspaces/executor-settings.ts";

/** A variable that is set for every agent and its commands. Patchgate refuses to start where it is set. */
export const AGENT_MARKER = "PATCHGATE_AGENT";

export type Ability = "steer" | "resume" | "model" | "reasoning_effort" | "evidence";

/** What is known of a type of agent without starting it. */
interface Traits {
  /** `evidence` means that the agent streams events, so its commands are seen and its silence is a stall. */
  abilities: readonly Ability[];
  /** The agent confines its commands with an OS sandbox of its own, besides Patchgate's. */
  ownSandbox: boolean;
  /** What the agent's own settings hold it to. */
  limits: string;
  install: string;
  login: string;
  /** The variables that it inherits, beyond those that every agent does. A final `*` matches any ending. */
  variables: readonly string[];
  /** Further variables, by the one that chooses their cloud. Its credentials are passed on only if it is chosen. */
  clouds?: Record<string, readonly string[]>;
  /** A variable whose key the agent prefers to a subscription's login, without asking. */
  billedKey?: string;
}

/** Codex's sandbox for Windows is off until its user sets it up, so there no agent's own sandbox is relied on. */
function ownSandbox(limits: string): Pick<Traits, "ownSandbox" | "limits"> {
  return process.platform === "win32"
    ? { ownSandbox: false, limits: "its commands are confined only if you have set that up in the agent" }
    : { ownSandbox: true, limits };
}

const OWNERS_PROGRAM = {
  ownSandbox: false,
  install: "Correct its `argv` in the configuration.",
  login: "Log in with the agent itself, and name its login in `state_paths` or its key in `pass_env`.",
  variables: [],
};

export const TRAITS: Record<ExecutorType, Traits> = {
  codex: {
    abilities: ["steer", "resume", "model", "reasoning_effort", "evidence"],
    ...ownSandbox("Codex's own sandbox: commands write in the worktree only, with no network"),
    install: "Run `npm install -g @openai/codex`, then `codex login`.",
    login:
      "Run `codex login`, or set CODEX_API_KEY. A custom provider's key variable must be named in the executor's `pass_env`.",
    variables: ["CODEX_HOME", "CODEX_API_KEY", "CODEX_CA_CERTIFICATE", "OPENAI_*"],
  },
  claude: {
    abilities: ["steer", "resume", "model", "reasoning_effort", "evidence"],
    ownSandbox: false,
    limits: "file tools held to the worktree",
    install: "Run `npm install -g @anthropic-ai/claude-code`, then `claude auth login`.",
    login: "Run `claude auth login`, or set ANTHROPIC_API_KEY.",
    variables: ["ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"],
    clouds: {
      CLAUDE_CODE_USE_BEDROCK: ["AWS_*", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"],
      CLAUDE_CODE_USE_VERTEX: [
        "CLOUD_ML_REGION",
        "VERTEX_REGION_*",
        "GCLOUD_PROJECT",
        "GOOGLE_CLOUD_*",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH",
      ],
    },
    billedKey: "ANTHROPIC_API_KEY",
  },
  dsh: {
    abilities: [],
    ...ownSandbox("dsh's own sandbox: commands write in the worktree and /tmp only"),
    install: "Install `@deepseek-ai/dsh` on Node 22 or later: see docs/reference/executors.md.",
    login: "Set DEEPSEEK_API_KEY.",
    variables: ["DEEPSEEK_*", "DSH_HOME"],
  },
  opencode: {
    abilities: ["steer", "model", "evidence"],
    ownSandbox: false,
    limits: "file tools held to the worktree",
    install: "Run `npm install -g opencode-ai`, then `opencode auth login`.",
    login: "Run `opencode auth login`, or name the provider's key variable in the executor's `pass_env`.",
    variables: ["OPENCODE_CONFIG", "OPENCODE_API_KEY"],
  },
  gemini: {
    abilities: ["model", "evidence"],
    ownSandbox: false,
    limits: "edits approved in the worktree only",
    install: "Run `npm install -g @google/gemini-cli`, and set GEMINI_API_KEY.",
    login: "Set GEMINI_API_KEY. Only an organization's account can log in with `gemini` instead.",
    variables: ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_*"],
  },
  acp: {
    ...OWNERS_PROGRAM,
    abilities: ["evidence"],
    limits: "edits approved in the worktree only, if the agent asks",
  },
  command: { ...OWNERS_PROGRAM, abilities: [], limits: "no limits of its own" },
};
