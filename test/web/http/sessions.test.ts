import { expect, onTestFinished, test } from "vitest";
import { createSite } from "../../support/gate.ts";
import { INITIALIZE, send, serveHttp, TOKEN } from "../../mcp/support.ts";

async function open() {
  const { url } = await serveHttp(createSite());
  const begin = async () => (await send(url, { body: INITIALIZE })).headers["mcp-session-id"];
  const ping = async (session) =>
    (
      await send(url, {
        headers: { "mcp-session-id": session },
        body: { jsonrpc: "2.0", id: 1, method: "ping" },
      })
    ).status;
  const streams = new AbortController();
  onTestFinished(() => streams.abort());
  const held: Response[] = [];
  const hold = async (session) => {
    const headers = {
      authorization: `Bearer ${TOKEN}`,
      accept: "text/event-stream",
      "mcp-session-id": session,
    };
    held.push(await fetch(url, { headers, signal: streams.signal }));
  };
  return { url, begin, ping, hold, streams };
}

test("a session must be begun, and can be ended", async () => {
  const { url, begin, ping } = await open();
  const session = await begin();
  expect([await ping(undefined), await ping("other"), await ping(session)]).toEqual([400, 404, 200]);
  await send(url, { method: "DELETE", headers: { "mcp-session-id": session } });
  expect(await ping(session)).toBe(404);
});

test("past 100 sessions the stalest idle one gives way, never one that is connected", async () => {
  const { begin, ping, hold } = await open();
  const [connected, used, stale] = [await begin(), await begin(), await begin()];
  await hold(connected);
  for (let count = 3; count < 100; count++) await begin();
  await ping(used);
  await begin();
  expect([await ping(connected), await ping(used), await ping(stale)]).toEqual([200, 200, 404]);
});

test("when every session is connected, a new one is refused until one lets go", async () => {
  const { url, begin, hold, streams } = await open();
  for (let count = 0; count < 100; count++) await hold(await begin());
  expect((await send(url, { body: INITIALIZE })).status).toBe(503);
  streams.abort();
  await expect.poll(begin, { timeout: 60_000 }).toBeTruthy();
});
