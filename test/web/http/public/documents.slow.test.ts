import { Server } from "proxy-chain";
import { expect, onTestFinished, test } from "vitest";
import { createSite } from "../../../support/gate.ts";
import { servePublic } from "./support.ts";
import { createCertificate, lacksOpenssl, serveAppSite } from "./tunnel.ts";

async function setUp() {
  const certificate = createCertificate();
  const app = await serveAppSite(certificate);
  const site = createSite();
  const serve = () => servePublic(site, { args: ["--client-host", app.origin], env: certificate.trust });
  return { certificate, app, serve, server: await serve() };
}

test.skipIf(lacksOpenssl)(
  "documents like ChatGPT's, Claude's and Claude Code's sign in and refresh",
  async () => {
    const { app, server } = await setUp();
    const browser = await server.pairedBrowser();
    const onAnyPort = ["http://localhost:54321/callback", "http://127.0.0.1:1234/callback"];
    const clients = [
      app.chatgpt,
      app.claude,
      ...onAnyPort.map((redirect_uri) => ({ ...app.claudeCode, redirect_uri })),
    ];
    for (const { client_id, redirect_uri } of clients) {
      const tokens = await server.signIn({ browser, client_id, params: { redirect_uri } });
      expect(await server.admits((await server.refresh(tokens)).access_token)).toBe(true);
    }
    // Each document once, and nothing that a document points to.
    expect(app.asked.map((path) => app.origin + path)).toEqual(
      clients.slice(0, 3).map(({ client_id }) => client_id),
    );

    for (const [{ client_id }, redirect_uri] of [
      [app.claudeCode, "http://localhost:54321/other"],
      [app.claude, app.chatgpt.redirect_uri],
    ])
      expect(await browser.open(server.request(client_id, { redirect_uri }).url)).toMatchObject({
        status: 400,
        location: false,
      });
  },
);

test.skipIf(lacksOpenssl)("the last good copy outlasts an outage and a restart", async () => {
  const { app, server, serve } = await setUp();
  const { client_id, redirect_uri } = app.chatgpt;
  const tokens = await server.signIn({ client_id, params: { redirect_uri } });
  await server.stop();
  app.routes.set(new URL(client_id).pathname, (outgoing) => outgoing.writeHead(503).end());
  expect((await (await serve()).refresh(tokens)).status).toBe(200);
  expect(app.asked).toHaveLength(2);
});

test.skipIf(lacksOpenssl)("only a small, prompt document from an allowed host is taken", async () => {
  const { app, server, certificate } = await setUp();
  const stranger = await serveAppSite(certificate);
  const { redirect_uri } = app.claude;
  const redirect_uris = [redirect_uri];
  app.publish("/large", { redirect_uris, padding: "x".repeat(17_000) });
  app.publish("/borrowed", { redirect_uris, client_id: app.claude.client_id });
  app.routes.set("/moved", (outgoing) =>
    outgoing.writeHead(302, { location: stranger.claude.client_id }).end(),
  );
  app.routes.set("/stalled", (outgoing) => outgoing.write("{"));

  for (const [client_id, reason] of [
    [stranger.claude.client_id, "--client-host"],
    [app.claude.client_id.replace("https:", "http:"), "client not found"],
    [`${app.origin}/large`, "larger than 16384 bytes"],
    [`${app.origin}/borrowed`, "another client_id"],
    [`${app.origin}/moved`, "answered 302"],
    [`${app.origin}/stalled`, "timeout"],
  ]) {
    const answer = await server.send(server.request(client_id, { redirect_uri }).url);
    expect([answer.status, answer.headers.get("location")]).toEqual([400, null]);
    expect(server.refusals().at(-1)).toMatchObject({
      outcome: "INVALID_CLIENT",
      message: expect.stringContaining(reason),
    });
  }

  // Nor does a registration make the server fetch anything, even from an allowed host.
  const addresses = { sector_identifier_uri: `${app.origin}/sector`, jwks_uri: `${app.origin}/keys` };
  expect((await server.register(addresses)).status).toBe(201);
  expect(new Set(app.asked)).toEqual(new Set(["/large", "/borrowed", "/moved", "/stalled"]));
  expect(stranger.asked).toEqual([]);
});

test.skipIf(lacksOpenssl)(
  "documents come through the owner's proxy, and a host's own need not come at all",
  async () => {
    const certificate = createCertificate();
    const app = await serveAppSite(certificate);
    const asked: string[] = [];
    const proxy = new Server({
      host: "127.0.0.1",
      port: 0,
      prepareRequestFunction: ({ hostname }) => (
        asked.push(hostname),
        { requestAuthentication: hostname !== "127.0.0.1" }
      ),
    });
    await proxy.listen();
    onTestFinished(() => proxy.close(true));
    const address = `http://127.0.0.1:${proxy.port}`;
    const env = {
      ...certificate.trust,
      HTTPS_PROXY: address,
      https_proxy: address,
      NO_PROXY: "",
      no_proxy: "",
    };
    const server = await servePublic(createSite(), { args: ["--client-host", app.origin], env });
    await server.signIn({
      client_id: app.claude.client_id,
      params: { redirect_uri: app.claude.redirect_uri },
    });
    // This proves that the proxy is used, before a name outside this machine is asked for.
    expect(asked).toEqual(["127.0.0.1"]);

    const params = { redirect_uri: "https://claude.ai/api/mcp/auth_callback" };
    const tokens = await server.signIn({
      client_id: "https://claude.ai/oauth/mcp-oauth-client-metadata",
      params,
    });
    expect((await server.refresh(tokens)).status).toBe(200);
    expect(asked).toEqual(["127.0.0.1", "claude.ai"]);
  },
);
