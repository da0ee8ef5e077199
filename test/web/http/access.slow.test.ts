import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSite } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { connect, entries, INITIALIZE, send, serveHttp, TOKEN } from "../../mcp/support.ts";

const statusWith = async (url, headers = {}) => (await send(url, { headers, body: INITIALIZE })).status;

test("a wrong token, Host or Origin is refused and recorded", async () => {
  const site = createSite();
  const { url } = await serveHttp(site);
  const { host, port, hostname } = new URL(url);
  expect(hostname).toBe("127.0.0.1");
  const refused: [any, number, string][] = [
    [{ authorization: "" }, 401, "WRONG_TOKEN"],
    [{ authorization: `Bearer ${TOKEN}x` }, 401, "WRONG_TOKEN"],
    [{ authorization: `Basic ${TOKEN}` }, 401, "WRONG_TOKEN"],
    [{ host: `other.example:${port}` }, 403, "FOREIGN_HOST"],
    [{ host: "localhost.other.example" }, 403, "FOREIGN_HOST"],
    [{ origin: "https://other.example" }, 403, "FOREIGN_ORIGIN"],
    [{ origin: "http://127.0.0.1:1" }, 403, "FOREIGN_ORIGIN"],
    [{ origin: "null" }, 403, "FOREIGN_ORIGIN"],
  ];
  for (const [headers, status] of refused)
    expect(await statusWith(url, headers), JSON.stringify(headers)).toBe(status);
  expect(entries(site)).toMatchObject(refused.map(([, , outcome]) => ({ client: "http", outcome })));
  expect(JSON.stringify(entries(site))).not.toContain(TOKEN);

  for (const headers of [
    {},
    { origin: `http://${host}` },
    { host: `LOCALHOST:${port}` },
    { authorization: `bearer ${TOKEN}` },
  ])
    expect(await statusWith(url, headers)).toBe(200);
  expect(await statusWith(`${url}/${TOKEN}`, { authorization: "" })).toBe(404);
  const health = await send(new URL("/healthz", url), { method: "GET", headers: { authorization: "" } });
  expect([health.status, health.json]).toEqual([200, { status: "ok" }]);
});

test("a flood of refusals leaves few entries, and the owner still gets in", async () => {
  const site = createSite();
  const { url } = await serveHttp(site);
  for (let count = 0; count < 100; count++) expect(await statusWith(url, { authorization: "" })).toBe(401);
  expect(entries(site).length).toBeLessThanOrEqual(40);
  expect(entries(site)[19]?.message).toContain("go unrecorded");
  expect(await statusWith(url)).toBe(200);
});

test("servers share one generated token, in a private file, and never print it", async () => {
  const site = createSite();
  const servers = await Promise.all([serveHttp(site, [], {}), serveHttp(site, [], {})]);
  const file = join(site.stateDir, "http-token");
  const token = readFileSync(file, "utf8").trim();
  expect(statSync(file).mode & 0o777).toBe(0o600);
  chmodSync(file, 0o644);
  for (const { url, output } of [...servers, await serveHttp(site, [], {})]) {
    expect(await statusWith(url, { authorization: `Bearer ${token}` })).toBe(200);
    expect(output.stderr).toContain(file);
    expect(output.stderr).not.toContain(token);
  }
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("a hook does not inherit the token", async () => {
  const site = createSite(createRepo(), { commit_hooks: true });
  const seen = join(site.home, "environment");
  site.repo.write({ ".git/hooks/pre-commit": { text: `#!/bin/sh\nenv > '${seen}'\n`, executable: true } });
  const gate = await connect(site, "v1", await serveHttp(site));
  const id = await gate.submit();
  await gate.apply(id);
  await gate.commit(id);
  expect(readFileSync(seen, "utf8")).not.toContain(TOKEN);
});

test("a tunnel's name is accepted when the owner says so, and the token only in its header", async () => {
  const { url } = await serveHttp(createSite(), ["--allow-host", "https://Tunnel.example/"]);
  const tunnel = { host: "tunnel.example", origin: "https://tunnel.example" };
  expect(await statusWith(url, tunnel)).toBe(200);
  expect(await statusWith(url, { ...tunnel, authorization: "" })).toBe(401);
  expect(await statusWith(`${url}/${TOKEN}`, { ...tunnel, authorization: "" })).toBe(404);
  expect(await statusWith(url, { ...tunnel, host: "sub.tunnel.example" })).toBe(403);
});

test("without a token, Host and Origin are still checked", async () => {
  const { url } = await serveHttp(createSite(), ["--no-token"]);
  expect(await statusWith(url, { authorization: "" })).toBe(200);
  expect(await statusWith(url, { origin: "https://other.example" })).toBe(403);
});

test.runIf(process.platform === "linux")("--bind moves the server", async () => {
  const { url } = await serveHttp(createSite(), ["--bind", "127.0.0.2"]);
  expect([new URL(url).hostname, await statusWith(url)]).toEqual(["127.0.0.2", 200]);
});

test("a start that would be unsafe or cannot work is a usage error", async () => {
  const site = createSite();
  const { port } = new URL((await serveHttp(site)).url);
  const cases: [string[], string, any?][] = [
    [["--http", port], "is in use"],
    [["--http", "./repo"], "Name repositories before --http"],
    [["--http", "0", "--no-token", "--allow-host", "tunnel.example"], "cannot be used with"],
    [["--http", "0", "--no-token", "--bind", "127.0.0.2"], "cannot be used with"],
    [["--http", "0", "--allow-host", "*.example"], "one exact host name"],
    [["--no-token"], "needs --http"],
    [["--http", "0"], "at least 16 characters", { PATCHGATE_HTTP_TOKEN: "" }],
  ];
  for (const [args, message, env] of cases)
    expect(await site.cli(["serve", ...args], { env })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
});
