import { expect, test } from "vitest";
import { configuredExecutors } from "../../../src/workspaces/executor-settings.ts";
import { reported } from "../../../src/agents/executors/failure.ts";

const [, claude] = configuredExecutors({ executors: {} });

test.each([
  ["OAuth token revoked · Please run /login", "not_logged_in"],
  ["Login expired · Please run /login", "not_logged_in"],
  ["Your session has ended. Please sign in again.", "not_logged_in"],
  ["API Error: 529 Overloaded", "agent_error"],
  ["Cannot read src/login/form.ts", "agent_error"],
])("%j is taken as %s", (said, reason) => {
  expect(reported(claude, said).details.reason).toBe(reason);
});
