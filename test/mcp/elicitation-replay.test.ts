import { expect, test } from "vitest";
import { approvals } from "../../src/base/db/approvals.ts";
import { createSite, toolCalls } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { APPROVE, entries, HUMAN, send, serveHttp } from "./support.ts";

const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name: "raw", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
};

/** Speaks revision 2026-07-28 by hand, since no SDK client would send these answers. */
async function open() {
  const site = createSite(createRepo(), HUMAN);
  const { url } = await serveHttp(site);
  const callTool = async (params) => {
    const headers = {
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": params.name,
    };
    const body = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { ...params, _meta } };
    return (await send(url, { headers, body })).json.result;
  };
  const gate = toolCalls({ callTool }, site.repo);
  const apply = (patch_task_id, extra = {}) =>
    callTool({
      name: "apply_controlled_patch",
      arguments: { patch_task_id, confirmation: "APPLY" },
      ...extra,
    });
  const expectIgnored = async (id, requestState, reason) => {
    const before = site.repo.fingerprint();
    const result = await apply(id, { requestState, inputResponses: { approval: APPROVE } });
    expect(JSON.parse(result.content[0].text).error.code).toBe("APPROVAL_REQUIRED");
    expect(site.repo.fingerprint()).toEqual(before);
    expect(entries(site).at(-2)).toMatchObject({
      action: "approve",
      message: expect.stringContaining(reason),
    });
  };
  return { ...site, ...gate, callTool, apply, expectIgnored, id: await gate.submit() };
}

test("an answer that was never asked for is ignored, also with the request's id as its state", async () => {
  const { id, db, expectIgnored } = await open();
  await expectIgnored(id, undefined, "never asked for");
  await expectIgnored(id, approvals.first(db, "")?.id, "never asked for");
});

test("a state works once: not after a decline, and not after its approval", async () => {
  const { id, apply, callTool, expectIgnored, repo } = await open();
  const declined = (await apply(id)).requestState;
  await apply(id, { requestState: declined, inputResponses: { approval: { action: "decline" } } });
  await expectIgnored(id, declined, "given before");

  const { requestState } = await apply(id);
  const reordered = {
    name: "apply_controlled_patch",
    arguments: { confirmation: "APPLY", patch_task_id: id },
  };
  const result = await callTool({ ...reordered, requestState, inputResponses: { approval: APPROVE } });
  expect(result.structuredContent.applied).toBe(true);
  repo.git("checkout", "f.txt");
  await expectIgnored(id, requestState, "given before");
});

test("a state is bound to its call", async () => {
  const { id, db, apply, submit, expectIgnored } = await open();
  const { requestState } = await apply(id);
  await expectIgnored(
    await submit({ edits: [{ path: "g.txt", content: "g\n" }] }),
    requestState,
    "another call",
  );
  expect(approvals.all(db, "WHERE state != 'pending'")).toEqual([]);
});

test("an answer to an expired request is refused", async () => {
  const { id, db, apply, expectIgnored } = await open();
  const { requestState } = await apply(id);
  approvals.update(db, { expires_at: 0 }, "");
  await expectIgnored(id, requestState, "is expired");
});
