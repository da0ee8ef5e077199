import { expect, test } from "vitest";
import { MAX_MESSAGE_BYTES, MAX_PATCH_BYTES } from "../../../src/base/limits.ts";
import { createSite, nodeProfile } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { connect, entries, INITIALIZE, SDKS, send, serveHttp } from "../../mcp/support.ts";

test.each(SDKS)(
  "%s takes a change to its commit, with progress and a wait that can be cancelled",
  async (sdk) => {
    const site = createSite(createRepo(), { validation: nodeProfile("setInterval(() => {}, 1000)") });
    const { url, output } = await serveHttp(site);
    const gate = await connect(site, sdk, { url });
    const id = await gate.submit();

    const cancel = new AbortController();
    const waiting = gate.callWith(
      { name: "validate_controlled_patch", arguments: { patch_task_id: id, wait_seconds: 50 } },
      { signal: cancel.signal, onprogress: ({ message }) => message.includes("step 1") && cancel.abort() },
    );
    await expect(waiting).rejects.toThrow(/abort/i);
    // The wait's entry is written when it ends, and uncancelled it would outlast this poll.
    await expect.poll(() => entries(site).at(-1)?.outcome, { timeout: 40_000 }).toBe("running");

    await gate.apply(id);
    await gate.commit(id);
    expect(site.repo.git("show", "HEAD:f.txt")).toBe("a\nB\nc");
    expect(new Set(entries(site).map(({ client }) => client))).toEqual(new Set(["host"]));
    expect(output.stdout).toBe("");
  },
);

test.each(["v1", "v2 on 2026-07-28"])(
  "%s can send an 8 MiB patch, and an oversized body is refused",
  async (sdk) => {
    const site = createSite();
    const gate = await connect(site, sdk, await serveHttp(site));
    await expect(gate.submit("x".repeat(MAX_MESSAGE_BYTES))).rejects.toThrow(/LIMIT_EXCEEDED/);

    const header = "--- /dev/null\n+++ b/big.txt\n@@ -0,0 +1,8192 @@\n";
    const diff = `${header}${`+${"x".repeat(1022)}\n`.repeat(8191)}+${"x".repeat(1022 - header.length)}\n`;
    expect(diff).toHaveLength(MAX_PATCH_BYTES);
    expect(await gate.submit(diff)).toBeTruthy();
  },
);

test("a body that is not JSON in UTF-8 is refused, never repaired", async () => {
  const { url } = await serveHttp(createSite());
  const latin1 = Buffer.from(JSON.stringify(INITIALIZE).replace("raw", "é"), "latin1");
  for (const body of ["", "{", latin1])
    expect(await send(url, { body })).toMatchObject({ status: 400, json: { error: { code: -32_700 } } });
  for (const body of ["null", "[]", "7"]) expect((await send(url, { body })).status).toBe(400);
  expect((await send(url, { body: INITIALIZE })).status).toBe(200);
});
