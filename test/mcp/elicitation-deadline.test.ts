import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { createServer } from "../../src/mcp/server.ts";
import { TOOLS } from "../../src/mcp/tools.ts";
import { pendingApprovals } from "../../src/base/db/approvals.ts";

import { createSite, toolCalls } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { HUMAN } from "./support.ts";

test("a dialog that nobody answers gives the call back after 40 s", async () => {
  const { db, engine, repo } = createSite(createRepo(), HUMAN);

  const [near, far] = InMemoryTransport.createLinkedPair();
  await createServer({ ...engine(), tools: TOOLS }).connect(far);
  const client = new Client({ name: "host", version: "1" }, { capabilities: { elicitation: {} } });
  let dialog: AbortSignal | undefined;
  client.setRequestHandler("elicitation/create", (_request, { mcpReq }) => {
    dialog = mcpReq.signal;
    vi.advanceTimersByTime(40_000);
    return new Promise(() => {});
  });
  await client.connect(near);
  onTestFinished(() => client.close());
  const gate = toolCalls(client, repo);
  const id = await gate.submit();

  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  expect((await gate.refusedApply(id)).details.status).toBe("pending");
  expect(dialog?.reason).toContain("no longer waits");
  expect(pendingApprovals(db)).toHaveLength(1);
});
