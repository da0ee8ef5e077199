import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { databaseFile } from "../../../../src/base/db/database.ts";
import { oauthRecords } from "../../../../src/base/db/oauth-records.ts";
import { signIns } from "../../../../src/base/db/sign-ins.ts";
import { TOKEN } from "../../../mcp/support.ts";
import { createSite } from "../../../support/gate.ts";
import { CALLBACK, ORIGIN, servePublic } from "./support.ts";

const INVALID_GRANT = { status: 400, error: "invalid_grant" };

test("a 401 leads to the metadata, whose addresses no forwarded header changes", async () => {
  const server = await servePublic(createSite(), { env: { PATCHGATE_HTTP_TOKEN: TOKEN } });
  const headers = {
    "x-forwarded-host": "other.test",
    "x-forwarded-proto": "http",
    forwarded: "host=other.test",
  };
  const read = async (address) => (await server.send(address, { headers })).json();

  const refused = await server.initialize(undefined, headers);
  expect(refused.status).toBe(401);
  const address = /resource_metadata="(.*?)"/.exec(refused.headers.get("www-authenticate"))![1];
  expect(address).toBe(`${ORIGIN}/.well-known/oauth-protected-resource/mcp`);
  for (const path of [address, "/.well-known/oauth-protected-resource"])
    expect(await read(path)).toMatchObject({ resource: `${ORIGIN}/mcp`, authorization_servers: [ORIGIN] });
  expect(await read("/.well-known/oauth-authorization-server")).toMatchObject({
    issuer: ORIGIN,
    authorization_endpoint: `${ORIGIN}/oauth/authorize`,
    token_endpoint: `${ORIGIN}/oauth/token`,
    registration_endpoint: `${ORIGIN}/oauth/register`,
    code_challenge_methods_supported: ["S256"],
    grant_types_supported: ["authorization_code", "refresh_token"],
    scopes_supported: ["mcp", "offline_access"],
    token_endpoint_auth_methods_supported: ["none"],
    authorization_response_iss_parameter_supported: true,
    client_id_metadata_document_supported: true,
  });
  expect(await server.admits(TOKEN), "the token of a private server").toBe(false);
});

test("a code needs its verifier, client, redirect and resource, and a second use ends the sign-in", async () => {
  const server = await servePublic();
  const browser = await server.pairedBrowser();
  const { client_id } = await server.register();

  for (const [params, error] of [
    [{ code_challenge: undefined, code_challenge_method: undefined }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ resource: "https://other.test/mcp" }, "invalid_target"],
    [{ prompt: "none" }, "login_required"],
  ] as const) {
    const { location } = await browser.open(server.request(client_id, params).url);
    expect(Object.fromEntries(location.searchParams)).toMatchObject({ error, iss: ORIGIN, state: "s" });
  }
  const elsewhere = await browser.open(server.request(client_id, { redirect_uri: `${CALLBACK}/x` }).url);
  expect(elsewhere).toMatchObject({
    status: 400,
    location: false,
    text: expect.stringContaining("redirect_uri"),
  });

  const request = server.request(client_id);
  const answer = await browser.consent(request.url);
  expect(answer.get("iss")).toBe(ORIGIN);
  const code = answer.get("code");
  for (const changes of [
    { code_verifier: "x".repeat(43) },
    { code_verifier: undefined },
    { client_id: (await server.register()).client_id },
    { redirect_uri: `${CALLBACK}/x` },
  ])
    expect(await request.redeem(code, changes)).toMatchObject(INVALID_GRANT);

  const { access_token, refresh_token } = await request.redeem(code);
  expect(await server.admits(access_token)).toBe(true);
  for (const other of [code, refresh_token]) expect(await server.admits(other)).toBe(false);
  expect((await server.send(`/mcp?access_token=${access_token}`, { method: "POST" })).status).toBe(401);

  expect(await request.redeem(code)).toMatchObject(INVALID_GRANT);
  expect(await server.admits(access_token)).toBe(false);
  expect(await server.refresh({ client_id, refresh_token })).toMatchObject(INVALID_GRANT);
  expect(server.refusals()).toContainEqual(
    expect.objectContaining({
      outcome: "INVALID_GRANT",
      message: expect.stringContaining("already consumed"),
    }),
  );
});

test("refresh tokens rotate, one that is reused much later ends the sign-in, and so do time and signing out", async () => {
  const server = await servePublic();
  const { db } = server.site;
  const first = await server.signIn({ params: { scope: "openid unknown", resource: undefined } });
  const { client_id, browser } = first;
  expect(first).toMatchObject({ scope: "mcp", expires_in: 3600 });
  expect(first.id_token).toBeUndefined();
  expect(await server.refresh(first, { resource: "https://other.test/mcp" })).toMatchObject({
    error: "invalid_target",
  });

  const second = await server.refresh(first, { scope: "mcp offline_access" });
  expect(second.refresh_token).not.toBe(first.refresh_token);
  const wait = (minutes) =>
    db.run("UPDATE oauth_records SET consumed_at = consumed_at - ?", minutes * 60_000);
  wait(24 * 60);
  expect((await server.refresh(first)).status, "after an answer that was lost").toBe(200);
  expect(await server.admits(second.access_token)).toBe(true);
  wait(9);
  expect((await server.refresh(first)).status, "from a host's second machine").toBe(200);
  wait(7);
  expect(await server.refresh(first)).toMatchObject(INVALID_GRANT);
  expect(await server.admits(second.access_token)).toBe(false);
  expect(await server.refresh({ ...second, client_id })).toMatchObject(INVALID_GRANT);
  expect(signIns.all(db)).toEqual([]);

  const leaving = await server.signIn({ browser, client_id });
  await server.post("/oauth/revoke", { client_id, token: leaving.refresh_token });
  expect(await server.admits(leaving.access_token)).toBe(false);

  const aging = await server.signIn({ browser, client_id });
  oauthRecords.update(db, { expires_at: Date.now() }, { kind: "AccessToken" });
  expect(await server.admits(aging.access_token)).toBe(false);
  // Parallel calls each refresh, before any of them has an answer.
  const [renewed, beside] = await Promise.all([server.refresh(aging), server.refresh(aging)]);
  for (const { access_token } of [renewed, beside]) expect(await server.admits(access_token)).toBe(true);
  oauthRecords.update(db, { expires_at: Date.now() }, { kind: "RefreshToken" });
  expect(await server.refresh({ ...renewed, client_id })).toMatchObject(INVALID_GRANT);
});

test("the resource may be named by the origin, or with a final slash", async () => {
  const server = await servePublic();
  const browser = await server.pairedBrowser();
  const { client_id } = await server.register();
  for (const resource of [ORIGIN, `${ORIGIN}/`, `${ORIGIN}/mcp/`]) {
    const request = server.request(client_id, { resource });
    const tokens = await request.redeem((await browser.consent(request.url)).get("code"), { resource });
    const { access_token } = await server.refresh({ ...tokens, client_id }, { resource });
    expect(await server.admits(access_token), resource).toBe(true);
  }
});

test("a sign-in survives a restart, holds at one address only, and leaves no secret in the database", async () => {
  const site = createSite();
  const before = await servePublic(site);
  const unusedCode = before.code();
  const tokens = await before.signIn();
  await before.stop();

  const stored = readFileSync(databaseFile(site.stateDir), "latin1");
  expect(stored).toContain(tokens.client_id);
  const cookie = /__Host-patchgate=([^;]+)/.exec(tokens.browser.cookie())!;
  for (const secret of [
    tokens.access_token,
    tokens.refresh_token,
    cookie[1],
    unusedCode,
    unusedCode.replaceAll("-", ""),
  ])
    expect(stored + before.output.stderr).not.toContain(secret);

  const [after, other] = await Promise.all([
    servePublic(site),
    servePublic(site, { origin: "https://other.test" }),
  ]);
  const inbox = async (server) =>
    (await server.send("/api/inbox", { headers: { cookie: cookie[0] } })).status;
  expect([await other.admits(tokens.access_token), await inbox(other)]).toEqual([false, 401]);
  expect(await other.refresh(tokens)).toMatchObject({ status: 401, error: "invalid_client" });
  const pairing = { method: "POST", headers: { origin: other.origin }, body: `code=${unusedCode}` };
  expect((await other.send("/pair", pairing)).status).toBe(401);

  expect([await after.admits(tokens.access_token), await inbox(after)]).toEqual([true, 200]);
  expect((await after.refresh(tokens)).status).toBe(200);
});
