import * as z from "zod";
import { PatchgateError } from "../../../base/errors.ts";
import { reported } from "../failure.ts";
import type { Adapter, Session } from "../session.ts";
import { AGENT_MARKER } from "../traits.ts";
import { followTurn } from "./events.ts";
import { startLoggedIn } from "./login.ts";
import { checkRouting } from "./models.ts";
import type { AppServer } from "./server.ts";

const configSchema = z.object({
  config: z.object({
    model: z.string().nullish(),
    model_provider: z.string().nullish(),
    mcp_servers: z.record(z.string(), z.unknown()).nullish(),
  }),
});
const threadSchema = z.object({ thread: z.object({ id: z.string() }) });
const turnSchema = z.object({ turn: z.object({ id: z.string() }) });

const READ_ONLY = { type: "readOnly", networkAccess: false };
const WORKTREE_ONLY = {
  type: "workspaceWrite",
  writableRoots: [],
  networkAccess: false,
  // The shared /tmp is closed, and the private TMPDIR is open.
  excludeSlashTmp: true,
  excludeTmpdirEnvVar: false,
};
const POLICIES = { read: READ_ONLY, write: WORKTREE_ONLY };
const CONFINED_ALREADY = { type: "externalSandbox", networkAccess: "restricted" };

export const codex: Adapter = {
  async run(session) {
    const { executor, assignment, transcript } = session;
    const server = await startLoggedIn(session);
    const { config } = await server.request("config/read", {}, configSchema);
    await checkRouting(server, {
      model: assignment.model,
      effort: assignment.reasoningEffort,
      configuredModel: config.model ?? undefined,
      customProvider: (config.model_provider ?? "openai") !== "openai",
    });

    const threadId = await openThread(session, server, Object.keys(config.mcp_servers ?? {}));
    transcript.threadId = threadId;
    const ended = new Promise<string | undefined>((finish) => {
      server.onNotification = followTurn(session, finish);
    });
    const { turn } = await server.request(
      "turn/start",
      {
        threadId,
        input: textInput(session.prompt({ resumed: threadId === assignment.thread?.id })),
        effort: assignment.reasoningEffort,
        sandboxPolicy: session.ownSandboxFails ? CONFINED_ALREADY : POLICIES[assignment.access],
      },
      turnSchema,
    );
    session.active();
    session.steer = async (text) => {
      const params = { threadId, expectedTurnId: turn.id, input: textInput(text) };
      await server.request("turn/steer", params, z.unknown());
    };
    session.cancel = () => server.request("turn/interrupt", { threadId, turnId: turn.id }, z.unknown());

    const error = await Promise.race([ended, server.lost]);
    if (error !== undefined) throw reported(executor, error);
  },
};

async function openThread({ assignment }: Session, server: AppServer, mcpServers: string[]): Promise<string> {
  const { worktree, model, thread: earlier } = assignment;
  const options = {
    cwd: worktree,
    model,
    approvalPolicy: "never",
    // A writable thread makes Codex add the folder to the user's config as trusted. Writing is granted by turn.
    sandbox: "read-only",
    config: {
      web_search: "disabled",
      // Otherwise a trusted repository's .codex/config.toml starts programs outside the sandbox.
      projects: { [worktree]: { trust_level: "untrusted" } },
      // Otherwise commands can read the API key.
      shell_environment_policy: { inherit: "core", set: { [AGENT_MARKER]: "1" } },
      // Any of these could be Patchgate itself, and none is confined by the sandbox.
      mcp_servers: Object.fromEntries(mcpServers.map((name) => [name, { enabled: false }])),
      features: { apps: false, plugins: false, browser_use: false, computer_use: false },
    },
  };
  if (earlier) {
    try {
      const params = { ...options, threadId: earlier.id, excludeTurns: true };
      return (await server.request("thread/resume", params, threadSchema)).thread.id;
    } catch (error) {
      const refused = error instanceof PatchgateError && error.details.reason === "agent_error";
      if (earlier.adopted || !refused) throw error;
    }
  }
  return (await server.request("thread/start", options, threadSchema)).thread.id;
}

function textInput(text: string): object[] {
  return [{ type: "text", text }];
}
