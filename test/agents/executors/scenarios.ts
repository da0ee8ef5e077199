import { expect } from "vitest";

const edit = { say: "Starting.", write: ["new.txt", "hello\n"] };
const work = [
  edit,
  { run: "echo checking; exit 3" },
  { write: ["../outside.txt", "no\n"] },
  { say: "Done." },
];
const refusal = Array(3).fill({ status: 401, message: "Invalid API key." });

const changed = { type: "fileChange", status: "completed", changes: [{ path: "new.txt" }] };
const failed = {
  type: "commandExecution",
  status: "failed",
  command: expect.stringContaining("exit 3"),
  exit_code: 3,
};
const denied = { type: "fileChange", status: "declined", changes: [{ path: "../outside.txt" }] };
const tokens = (steps) => ({ input_tokens: 100 * steps, output_tokens: 20 * steps });

const worked = (agent, record) => ({
  agent,
  name: "work",
  steps: work,
  expected: { record: { answer: "Done.", thread_id: expect.any(String), observed: true, ...record } },
});

/** What each real agent is expected to give for a script. The quick suite expects the same of its recording. */
export const SCENARIOS = [
  // Codex sends no event for a write that its sandbox refuses.
  worked("codex", { evidence: [changed, failed], usage: tokens(4) }),
  worked("claude", { evidence: [changed, failed, denied], usage: { ...tokens(4), cost_usd: 0.0032 } }),
  // OpenCode counts its last step only.
  worked("opencode", { evidence: [changed, failed, denied], usage: tokens(1) }),
  // Gemini CLI gives no exit status.
  worked("gemini", {
    evidence: [
      changed,
      { type: "commandExecution", status: "completed" },
      { type: "fileChange", status: "failed" },
    ],
    usage: tokens(4),
  }),
  ...["codex", "claude", "opencode", "gemini"].map((agent) => ({
    agent,
    name: "bad-key",
    steps: refusal,
    expected: {
      record: { answer: "" },
      error: { code: "EXECUTOR_UNAVAILABLE", details: { executor: agent, reason: "not_logged_in" } },
    },
  })),
];
