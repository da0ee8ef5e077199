import { expect, test } from "vitest";
import { findRecord, KEPT_RECORDS, oauthRecords, saveRecord } from "../../../../src/base/db/oauth-records.ts";
import { createBrowser, ORIGIN, servePublic } from "./support.ts";

const from = (address) => ({ "x-forwarded-for": `forged, ${address}` });

/** Calls until the first 429. A minute may end meanwhile, which lets as many calls through again. */
async function passesUntilLimited(call, limit) {
  let passed = 0;
  const most = 2 * limit + 1;
  while (passed <= most && (await call(passed)).status !== 429) passed++;
  expect(passed).toBeGreaterThanOrEqual(limit);
  expect(passed).toBeLessThanOrEqual(most);
}

test("guesses, registrations and requests are limited for each address, and for all together", async () => {
  const server = await servePublic();
  const tokens = await server.signIn();
  const guesser = createBrowser(server);
  await passesUntilLimited(() => guesser.submit("/pair", { code: "0000-0000-0000" }, from("a")), 10);
  expect((await createBrowser(server).submit("/pair", { code: server.code() }, from("b"))).status).toBe(200);

  const { url } = server.request(tokens.client_id);
  await passesUntilLimited(() => server.send(url, { headers: from("a") }), 20);
  await passesUntilLimited(() => server.send("/oauth/token", { method: "POST", headers: from("a") }), 120);
  // The sign-in above was the first of the thirty.
  await passesUntilLimited((n) => server.register({}, from(`address ${n}`)), 29);

  expect(await server.admits((await server.refresh(tokens)).access_token)).toBe(true);
  const outcomes = server.refusals().map(({ outcome }) => outcome);
  expect(outcomes).toContain("TOO_MANY_REQUESTS");
  expect(outcomes.filter((outcome) => outcome === "INVALID_REQUEST").length).toBeLessThan(120);
});

test("strangers' registrations push out each other, and never a client that is signed in", async () => {
  const server = await servePublic();
  const { db } = server.site;
  const tokens = await server.signIn();
  const unused = await server.register();
  const client = { origin: ORIGIN, kind: "Client" };
  db.transaction(() => {
    for (let n = 1; n < KEPT_RECORDS; n++)
      saveRecord(db, { ...client, key: `client ${n}`, sign_in: null, payload: {}, expires_at: null });
  });
  expect(findRecord(db, { ...client, key: unused.client_id })).toBeDefined();
  await server.register();
  expect(findRecord(db, { ...client, key: unused.client_id })).toBeUndefined();
  expect(oauthRecords.all(db, client)).toHaveLength(KEPT_RECORDS + 1);
  expect((await server.refresh(tokens)).status).toBe(200);
});

test("a registration becomes a small public client, or is refused", async () => {
  const server = await servePublic();
  let n = 0;
  const register = (metadata) => server.register(metadata, from(n++));
  const asked = {
    token_endpoint_auth_method: "client_secret_post",
    scope: "all",
    logo_uri: "https://app.test/l",
  };
  const registered = await register({ ...asked, grant_types: ["authorization_code", "implicit"] });
  expect(registered).toMatchObject({
    status: 201,
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code"],
  });
  for (const key of ["client_secret", "logo_uri", "scope"]) expect(registered).not.toHaveProperty(key);
  for (const redirect_uris of [
    ["editor://auth/callback"],
    ["https://app.test/back", "http://127.0.0.1:33418/"],
  ])
    expect((await register({ redirect_uris })).status).toBe(201);

  for (const redirect_uris of [
    [],
    "https://app.test/",
    ["javascript:alert(1)"],
    ["http://app.test/"],
    ["https://app.test/#x"],
    [`https://app.test/${"x".repeat(1000)}`],
    Array.from({ length: 11 }, (_, index) => `https://app.test/${index}`),
  ])
    expect(await register({ redirect_uris })).toMatchObject({ status: 400, error: "invalid_redirect_uri" });
  expect((await register({ client_name: "x".repeat(201) })).error).toBe("invalid_client_metadata");
  expect(await register({ padding: "x".repeat(60_000) })).toMatchObject({
    status: 413,
    error: "limit_exceeded",
  });
});

test("odd requests are refused without an internal error, and the server stays up", async () => {
  const server = await servePublic();
  const browser = await server.pairedBrowser();
  const { client_id } = await server.register();
  for (const odd of ["\0", "a\0b", "\ud800", "%", "__proto__", "https://", "x".repeat(4000)]) {
    expect((await browser.open(server.request(odd).url)).status).toBe(400);
    expect((await server.refresh({ client_id: odd, refresh_token: odd })).error).toBe("invalid_client");
    expect((await server.refresh({ client_id, refresh_token: odd })).error).toBe("invalid_grant");
    expect((await createBrowser(server).submit("/pair", { code: odd })).status).toBe(401);
  }
  for (const body of ["", "null", "[]", "{"]) {
    const headers = { "content-type": "application/json" };
    expect((await server.send("/oauth/register", { method: "POST", headers, body })).status).toBe(400);
  }
  const endless = new Blob(["x".repeat(100_000)]).stream();
  const form = { "content-type": "application/x-www-form-urlencoded" };
  const chunked = { method: "POST", headers: form, body: endless, duplex: "half" };
  expect((await server.send("/oauth/token", chunked)).status).toBe(400);
  expect((await browser.submit("/pair", { code: "x".repeat(70_000) })).status).toBe(413);
  for (const path of ["/oauth/authorize/x", "/oauth/consent/x"])
    expect((await browser.open(path)).status).toBe(400);
  for (const path of [
    "/.well-known/openid-configuration",
    "/session/end/confirm",
    "/oauth/register/x",
    "/mcp/x",
  ])
    for (const method of ["GET", "POST"]) expect((await server.send(path, { method })).status).toBe(404);
  expect((await server.send("/.well-known/oauth-authorization-server", { method: "HEAD" })).status).toBe(200);

  expect(server.refusals().filter(({ outcome }) => outcome === "INTERNAL_ERROR")).toEqual([]);
  expect(server.output.stderr).not.toMatch(/Error|NOTICE/);
  expect(server.output.stdout).toBe("");
  expect(await server.admits((await server.signIn({ browser, client_id })).access_token)).toBe(true);
});
