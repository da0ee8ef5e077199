import { homedir } from "node:os";
import { join } from "node:path";
import type { HomePaths } from "../assignment.ts";
import { overBudget, reported } from "../failure.ts";
import type { Adapter, Session } from "../session.ts";
import { eventSchema, type ClaudeResult, ClaudeToolCalls } from "./events.ts";

export const claude: Adapter = {
  async run(session) {
    const { executor, assignment } = session;
    let result = await converse(session, assignment.thread?.id);
    if (result.errors.some((error) => error.startsWith("No conversation found"))) {
      result = await converse(session, undefined);
    }
    if (result.subtype === "error_max_budget_usd") throw overBudget(executor);
    // A refusal by the API has the subtype "success".
    if (result.is_error)
      throw reported(executor, result.result ?? (result.errors.join(" ") || result.subtype));
  },
};

async function converse(session: Session, resume: string | undefined): Promise<ClaudeResult> {
  const { transcript } = session;
  const quiet = { DISABLE_AUTOUPDATER: "1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const agent = session.start(argumentsFor(session, resume), quiet, homePaths(session));
  const calls = new ClaudeToolCalls(transcript);

  // Each message is echoed when it is taken up. One that is still unread at a result starts another turn.
  let unread = 0;
  const tell = async (content: string): Promise<void> => {
    unread += 1;
    agent.send({ type: "user", message: { role: "user", content } });
  };
  await tell(session.prompt({ resumed: resume !== undefined }));
  session.cancel = async () =>
    agent.send({ type: "control_request", request_id: "interrupt", request: { subtype: "interrupt" } });

  for await (const raw of agent.events()) {
    const event = eventSchema.safeParse(raw).data;
    if (event?.type === "system" && event.subtype === "api_retry") {
      session.trouble = `retrying after ${event.error ?? "an error"}`;
      continue;
    }
    session.active();
    if (event?.type === "system") {
      if (event.subtype === "init") [transcript.threadId, session.steer] = [event.session_id, tell];
      if (event.subtype === "permission_denied") calls.deny(event.tool_use_id ?? "");
    } else if (event?.type === "stream_event") {
      if (event.event.delta?.text) transcript.stream(event.event.delta.text);
    } else if (event?.type === "assistant") {
      // Claude Code sends an error as an assistant message, but the model did not write it.
      if (event.error) continue;
      for (const block of event.message.content) if (block?.type === "text") transcript.say(block.text);
      calls.follow(event.message);
    } else if (event?.type === "user") {
      if (event.isReplay) unread -= 1;
      else calls.follow(event.message);
    } else if (event?.type === "result") {
      for (const { tool_use_id } of event.permission_denials) calls.deny(tool_use_id);
      count(session, event);
      if (unread > 0 && !event.is_error) continue;
      session.steer = undefined;
      return event;
    }
  }
  throw await agent.crash();
}

function argumentsFor({ executor, assignment }: Session, resume: string | undefined): string[] {
  const { access, model, reasoningEffort, budgetUsd } = assignment;
  const writes = access === "write";
  const tools = ["Read", "Glob", "Grep", ...(writes ? ["Edit", "Write"] : [])];
  const option = (name: string, value: string | undefined): string[] => (value ? [`--${name}=${value}`] : []);
  return [
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--replay-user-messages",
    // Without them, a long answer would look like a stall.
    "--include-partial-messages",
    // No settings, hooks or MCP servers, the repository's or the user's, and file tools stay in the worktree.
    "--restricted",
    "--strict-mcp-config",
    `--permission-mode=${writes ? "acceptEdits" : "dontAsk"}`,
    `--tools=${[...tools, ...(executor.allow_shell ? ["Bash"] : [])].join(",")}`,
    ...option("allowedTools", executor.allow_shell ? "Bash" : undefined),
    `--max-budget-usd=${budgetUsd}`,
    ...option("model", model),
    ...option("effort", reasoningEffort),
    ...option("resume", resume),
  ];
}

function homePaths({ env }: Session): HomePaths {
  const configured = env["CLAUDE_CONFIG_DIR"];
  const folder = configured ?? join(homedir(), ".claude");
  const configuration = ["settings.json", "CLAUDE.md", "agents", "commands", "hooks", "plugins", "skills"];
  return {
    // macOS keeps the login in the keychain. A renewed one that is not saved there is lost, and the old one is spent.
    writable: [folder, ...(process.platform === "darwin" ? [join(homedir(), "Library", "Keychains")] : [])],
    readable: [
      join(configured ?? homedir(), ".claude.json"),
      ...configuration.map((name) => join(folder, name)),
    ],
  };
}

function count(session: Session, { usage, total_cost_usd }: ClaudeResult): void {
  const total = session.transcript.usage;
  const input = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
  total.input_tokens = (total.input_tokens ?? 0) + input;
  total.output_tokens = (total.output_tokens ?? 0) + usage.output_tokens;
  if (total_cost_usd !== undefined) session.charge(total_cost_usd);
}
