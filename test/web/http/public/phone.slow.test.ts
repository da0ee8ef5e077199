import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { approvals } from "../../../../src/base/db/approvals.ts";
import { oauthRecords } from "../../../../src/base/db/oauth-records.ts";
import { signIns } from "../../../../src/base/db/sign-ins.ts";
import { createSite, nodeProfile, toolCalls, until } from "../../../support/gate.ts";
import { lacksChromium, openTab } from "./chromium.ts";
import { createCertificate, lacksTunnel, serveAppSite, serveBehindNginx, tlsFetch } from "./tunnel.ts";

const lacksPrograms = lacksTunnel || lacksChromium;

async function tap(page, name) {
  const button = page.getByRole("button", { name }).first();
  await button.waitFor();
  expect(await page.evaluate("document.documentElement.scrollWidth"), "the page's width").toBeLessThanOrEqual(
    390,
  );
  await button.tap();
}

/** An SDK client that signs in by the SDK's own OAuth flow. `authorize` takes the owner's part. */
async function signInWith(sdk, server, certificate, { client_id, redirect_uri }, authorize) {
  const saved: any = {};
  const remembers = (name, key) => ({
    [name]: () => saved[key],
    [`save${key}`]: (value) => void (saved[key] = value),
  });
  const authProvider: any = {
    redirectUrl: redirect_uri,
    clientMetadataUrl: client_id,
    clientMetadata: {
      client_name: "Registered app",
      redirect_uris: [redirect_uri],
      grant_types: ["authorization_code", "refresh_token"],
    },
    ...remembers("clientInformation", "ClientInformation"),
    ...remembers("tokens", "Tokens"),
    ...remembers("codeVerifier", "CodeVerifier"),
    ...remembers("discoveryState", "DiscoveryState"),
    invalidateCredentials: () => delete saved.Tokens,
    redirectToAuthorization: (url) => void (saved.url = url),
  };
  const url = new URL(`${server.origin}/mcp`);
  const send = tlsFetch(server.origin, certificate);
  let hasStream = false;
  const fetch = async (input, init) => {
    const response = await send(input, init);
    hasStream ||= init?.method === "GET" && response.headers.get("content-type") === "text/event-stream";
    return response;
  };
  const options = { authProvider, fetch };
  const info = { name: "host", version: "1" };
  const versionNegotiation = sdk.includes("2026") ? { mode: { pin: "2026-07-28" } } : undefined;
  const create = (): any[] =>
    sdk === "v1"
      ? [new Client(info), new StreamableHTTPClientTransport(url, options)]
      : [new v2.Client(info, { versionNegotiation }), new v2.StreamableHTTPClientTransport(url, options)];

  const [refused, firstTransport] = create();
  await expect(refused.connect(firstTransport)).rejects.toThrow(/unauthorized/i);
  const answer = await authorize(saved.url.href);
  await firstTransport.finishAuth(sdk === "v1" ? answer.get("code") : answer);
  const [client, transport] = create();
  onTestFinished(() => client.close());
  await client.connect(transport);
  // A session's event stream is opened in the background, and the tunnel must not hold it back.
  await until(() => hasStream || versionNegotiation !== undefined);
  return { ...toolCalls(client, server.site.repo), saved };
}

test.skipIf(lacksPrograms).each([
  ["v1", "chatgpt", "ChatGPT"],
  ["v2 on 2026-07-28", "claude", "Claude"],
  ["v1", "registration", "Registered app"],
  ["v2 on 2025-11-25", "registration", "Registered app"],
])("%s signs in by %s through nginx, and the owner approves on a phone", async (sdk, way, name) => {
  const site = createSite();
  const certificate = createCertificate();
  const app = await serveAppSite(certificate);
  const server = await serveBehindNginx(site, certificate, { args: ["--client-host", app.origin] });
  const phone = await openTab(certificate);
  const pair = async () => JSON.parse((await site.cli(["pair", "--json"])).stdout);
  const typeCode = async () => {
    await phone.getByLabel("Pairing code").fill((await pair()).code);
    await tap(phone, "Pair");
  };

  // With a document, the owner is asked for a code in the middle of the sign-in. Otherwise they scan it first.
  if (way === "registration") {
    const { url, code } = await pair();
    await phone.goto(url);
    await tap(phone, "Pair");
    await phone.getByText("This browser is paired").waitFor();
    expect(phone.url() + server.accessLog()).not.toContain(code);
  }
  const client = app[way] ?? { redirect_uri: `${app.origin}/callback` };
  const model = await signInWith(sdk, server, certificate, client, async (url) => {
    await phone.goto(url);
    if (way !== "registration") await typeCode();
    await phone.getByRole("heading", { name: `Connect “${name}”?` }).waitFor();
    await phone.getByText(client.redirect_uri).waitFor();
    await phone.getByLabel("Only those I choose").tap();
    await phone.getByRole("checkbox", { name: /^app/ }).tap();
    await tap(phone, "Allow");
    await phone.getByText("Back in the app").waitFor();
    return new URL(phone.url()).searchParams;
  });
  expect(signIns.all(site.db)).toMatchObject([{ name, roots: [site.repo.root], read_only: false }]);

  const { refresh_token } = model.saved.Tokens;
  oauthRecords.update(site.db, { expires_at: Date.now() }, { kind: "AccessToken" });
  const id = await model.submit();
  expect(model.saved.Tokens.refresh_token).not.toBe(refresh_token);

  const { details } = await model.refusedApply(id);
  // The link is followed from the chat's own site. A browser that is not paired keeps its place through pairing.
  if (way === "claude") await phone.context().clearCookies();
  await phone.evaluate(`location.href = ${JSON.stringify(details.url)}`);
  if (way === "claude") await typeCode();
  await phone.getByText("f.txt").filter({ visible: true }).first().waitFor();
  expect(phone.url()).toContain(id);
  const applying = model.attempt("apply_controlled_patch", {
    patch_task_id: id,
    confirmation: "APPLY",
    wait_seconds: 40,
  });
  await until(() =>
    phone.evaluate(
      `fetch("/api/task?q=${id}").then(async (answer) => (await answer.json()).request_history[0].awaited)`,
    ),
  );
  await tap(phone, /^Approve/);
  expect(await applying).not.toHaveProperty("error");
  expect(readFileSync(join(site.repo.root, "f.txt"), "utf8")).toBe("a\nB\nc\n");

  if (way === "chatgpt") {
    // A request about no proposal has a link of its own.
    const configuring = { workspace_id: "app", profile: nodeProfile("1"), confirmation: "CONFIGURE" };
    await phone.goto((await model.refusal("configure_validation_profile", configuring)).details.url);
    await phone.getByText("step 1").filter({ visible: true }).first().waitFor();
    await tap(phone, /^Approve/);
    await until(() => approvals.first(site.db, { action: "CONFIGURE", state: "approved" }) !== undefined);
    await model.call("configure_validation_profile", configuring);
  }

  await site.cli(["clients", "--revoke-all"]);
  await expect(model.call("list_tasks")).rejects.toThrow(/unauthorized/i);
  await phone.getByLabel("Pairing code").waitFor();
});
