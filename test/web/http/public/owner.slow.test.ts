import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { browsers, pairingCodes, signIns } from "../../../../src/base/db/sign-ins.ts";
import { findAdmission, revoke } from "../../../../src/web/http/admissions.ts";
import { connect, entries } from "../../../mcp/support.ts";
import { createSite, until } from "../../../support/gate.ts";
import { createRepo } from "../../../support/repo.ts";
import { ALLOW, createBrowser, ORIGIN, servePublic } from "./support.ts";

const modelOf = (server, { access_token }, options = {}) =>
  connect(server.site, "v1", { url: `${server.local}/mcp`, token: access_token, ...options });

test("a code pairs one browser, once, while it is fresh", async () => {
  const server = await servePublic();
  const { db } = server.site;
  const [owner, other] = [createBrowser(server), createBrowser(server)];
  expect(await owner.open("/")).toMatchObject({
    status: 401,
    text: expect.stringContaining("patchgate pair"),
  });

  const code = server.code();
  expect((await owner.submit("/", { code }, { origin: "https://other.test" })).status).toBe(403);
  expect((await owner.submit("/", { code: ` ${code.toLowerCase().replaceAll("-", " ")}` })).status).toBe(200);
  expect(owner.setCookies).toEqual([
    expect.stringMatching(
      /^__Host-patchgate=[\w-]{43}; Max-Age=\d+; Path=\/; HttpOnly; Secure; SameSite=Lax$/,
    ),
  ]);
  expect((await other.submit("/", { code })).status).toBe(401);

  const stale = server.code();
  pairingCodes.update(db, { expires_at: Date.now() }, {});
  expect(await other.submit("/pair", { code: stale })).toMatchObject({
    status: 401,
    text: expect.stringContaining("wrong, used or expired"),
  });
  expect(server.refusals().map(({ outcome }) => outcome)).toEqual([
    "NOT_PAIRED",
    "FOREIGN_ORIGIN",
    "WRONG_CODE",
    "WRONG_CODE",
  ]);

  expect((await owner.api("inbox")).status).toBe(200);
  browsers.update(db, { expires_at: Date.now() }, {});
  expect((await owner.api("inbox")).json.error.code).toBe("NOT_PAIRED");
});

test("the model's token opens no page and answers no request, and the owner's cookie is no token", async () => {
  const server = await servePublic();
  const tokens = await server.signIn();
  const owner = tokens.browser;
  const dialogs: unknown[] = [];
  const onDialog = (form) => (dialogs.push(form), { action: "accept", content: { decision: "approve" } });
  const model = await modelOf(server, tokens, { onDialog });
  const id = await model.submit();
  const { code, hint, details } = await model.refusedApply(id);
  const link = `${ORIGIN}/#task=${id}`;
  expect([code, details.url, dialogs]).toEqual(["APPROVAL_REQUIRED", link, []]);
  expect(hint).toContain(link);
  expect((await model.result(id)).review_url).toBe(link);

  const approve = { request_id: details.request_id };
  const token = tokens.access_token;
  const intruder = createBrowser(server);
  const consent = (await intruder.open(server.request(tokens.client_id).url)).address;
  const reads = ["inbox", "task", "audit", "changes", "changes-since-parent", "log", "request", "file"];
  const pages = ["/", "/main.js", "/main.css", "/icon.svg", "/pair", consent];
  const cookie = `${intruder.cookie()}; __Host-patchgate=${token}`;
  const headers = { authorization: `Bearer ${token}`, origin: ORIGIN, cookie };
  for (const path of [...pages, ...reads.map((name) => `/api/${name}?q=${id}`)])
    expect((await intruder.open(path, { headers })).status, path).toBe(401);
  for (const path of ["/", "/pair", consent])
    for (const form of [ALLOW, { code: token }])
      expect((await intruder.submit(path, form, headers)).status, path).toBe(401);
  expect((await intruder.api("approve_request", approve, headers)).status).toBe(401);
  expect((await server.initialize(undefined, { cookie: owner.cookie() })).status).toBe(401);

  // The owner's cookie counts only when the server's own page sends it.
  for (const origin of [undefined, "null", "https://other.test", `${ORIGIN}:8443`, server.local])
    expect((await owner.api("approve_request", approve, { origin })).json.error.code).toBe("FOREIGN_ORIGIN");
  expect((await model.refusedApply(id)).code).toBe("APPROVAL_REQUIRED");
  expect(signIns.all(server.site.db)).toHaveLength(1);

  expect((await owner.api("approve_request", approve)).status).toBe(200);
  await model.apply(id);
  expect(entries(server.site).at(-1)).toMatchObject({
    client: expect.stringMatching(/^App \(\w{8}\)$/),
    approval: expect.stringMatching(/^browser \w{8}$/),
  });
});

test("a sign-in reaches what the owner chose, and the page only what is served", async () => {
  const site = createSite();
  const [second, unserved] = [createRepo(), createRepo()];
  const workspaces = [
    { id: "app", root: site.repo.root },
    { id: "second", root: second.root },
  ];
  const configure = (...more) =>
    writeFileSync(site.configFile, JSON.stringify({ workspaces: [...workspaces, ...more] }));
  configure({ id: "unserved", root: unserved.root, allow_write: true, approval: "human" });
  const local = site.open();
  const proposeIn = (workspace_id, repo) =>
    local.propose({ "new.txt": "x\n" }, { workspace_id, base_head: repo.git("rev-parse", "HEAD") });
  const [inSecond, inUnserved] = [await proposeIn("second", second), await proposeIn("unserved", unserved)];
  const { request_id } = (await local.refusedApply(inUnserved)).details;
  configure();

  const server = await servePublic(site);
  const browser = await server.pairedBrowser();
  expect((await browser.api(`task?q=${inSecond}`)).status).toBe(200);
  expect((await browser.api(`task?q=${inUnserved}`)).json.error.code).toBe("UNKNOWN_TASK");
  expect(JSON.stringify(await browser.api("inbox"))).not.toContain(inUnserved);
  expect(JSON.stringify(await browser.api(`request?q=${request_id}`))).not.toContain(inUnserved);
  const approve = { request_id };
  expect((await browser.api("approve_request", approve)).json.error.code).toBe("UNKNOWN_WORKSPACE");

  const chosen = { workspaces: "chosen", root: site.repo.root };
  const narrow = await modelOf(server, await server.signIn({ browser, choice: chosen }));
  expect((await narrow.call("list_workspaces")).workspaces).toMatchObject([{ root: site.repo.root }]);
  expect((await narrow.refusal("task_result", { task_id: inSecond })).code).toBe("UNKNOWN_TASK");
  expect((await narrow.refusal("workspace_snapshot", { workspace_id: "second" })).code).toBe(
    "UNKNOWN_WORKSPACE",
  );
  expect((await narrow.call("list_tasks")).tasks).toEqual([]);
  const binding = { project_path: second.root, confirmation: "BIND" };
  expect((await narrow.refusal("bind_project", binding)).message).toContain("has no tool");
  await narrow.submit();

  const reader = await modelOf(server, await server.signIn({ browser, choice: { access: "read" } }));
  const { tools } = await reader.client.listTools();
  expect(new Set(tools.map(({ annotations }) => annotations.readOnlyHint))).toEqual(new Set([true]));
  expect((await reader.result(inSecond)).state).toBe("completed");
  expect((await reader.refusedSubmit(undefined)).hint).toContain("signed in");
});

test("the consent page keeps a client's words as text, and only its own form makes a sign-in", async () => {
  const server = await servePublic();
  const [owner, second] = [await server.pairedBrowser(), await server.pairedBrowser()];
  const redirect_uri = 'https://trusted.test@app.test/"><img src=x>';
  const { client_id } = await server.register({
    client_name: "<script>1</script>\u202e\n\u001b[2J\0",
    redirect_uris: [redirect_uri],
  });
  const page = await owner.open(server.request(client_id, { redirect_uri }).url);
  expect(page.text).toContain("&lt;script&gt;1&lt;/script&gt;&lt;U+202E&gt; ^[[2J^@");
  expect(page.text).toContain("<b>app.test</b>");
  expect(page.text).not.toContain("<img");
  expect(page.headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
  expect(page.headers.get("x-frame-options")).toBe("DENY");
  for (const line of owner.setCookies)
    expect(line).toMatch(/^(?=.*; secure)(?=.*; httponly)(?=.*; samesite=lax)/i);

  for (const origin of [undefined, "https://app.test"])
    expect((await owner.submit(page.address, ALLOW, { origin })).status).toBe(403);
  expect((await second.submit(page.address, ALLOW)).text).toContain("started in another browser");
  expect((await owner.submit(page.address, { ...ALLOW, workspaces: "chosen", root: "/" })).text).toContain(
    "Choose at least one workspace",
  );
  const { location } = await owner.submit(page.address, { decision: "deny" });
  expect(Object.fromEntries(location.searchParams)).toMatchObject({ error: "access_denied", iss: ORIGIN });
  expect((await owner.submit(page.address, ALLOW)).text).toContain("You denied");
  expect(signIns.all(server.site.db)).toEqual([]);
});

test("a form that is sent twice pairs once and signs in once, and a new consent replaces the old", async () => {
  const server = await servePublic();
  const { db } = server.site;
  const [first, second] = [createBrowser(server), createBrowser(server)];
  const code = `${ORIGIN}/pair#${server.code()}`;
  for (const browser of [first, second])
    expect((await browser.submit("/pair", { code, form: "same" })).status).toBe(200);
  expect((await createBrowser(server).submit("/pair", { code, form: "other" })).status).toBe(401);
  expect(browsers.all(db)).toHaveLength(1);

  const earlier = await server.signIn({ browser: first, choice: { access: "read" } });
  const request = server.request((await server.register()).client_id);
  const page = await first.open(request.url);
  expect(page.text).toMatch(/value="read" checked[^]*already signed in/);
  const { keep: _, ...replacing } = ALLOW;
  const headers = { origin: ORIGIN, cookie: first.cookie() };
  const tap = () =>
    server.send(page.address, { method: "POST", headers, body: new URLSearchParams(replacing) });
  expect((await Promise.all([tap(), tap()])).map(({ status }) => status)).toEqual([303, 303]);
  // Neither answer arrived, so opening the page again goes on to the app.
  const { location } = await first.open(page.address);
  expect(await server.admits((await request.redeem(location.searchParams.get("code"))).access_token)).toBe(
    true,
  );
  expect(signIns.all(db)).toMatchObject([{ read_only: false }]);
  expect(await server.admits(earlier.access_token)).toBe(false);
  expect((await first.open(page.address)).text).toContain("It is signed in");
});

test("a request ends with the sign-in that made it, and an approval with the browser that gave it", async () => {
  const server = await servePublic();
  const { db } = server.site;
  const tokens = await server.signIn();
  const owner = tokens.browser;
  const [model, other] = [
    await modelOf(server, tokens),
    await modelOf(server, await server.signIn({ browser: owner })),
  ];
  const id = await model.submit();
  const ask = async (who) => ({ request_id: (await who.refusedApply(id)).details.request_id });
  const end = (who) => revoke(db, "test", findAdmission(db, who.id));

  const request = await ask(model);
  const phone = await server.pairedBrowser();
  await phone.api("approve_request", request);
  expect(await ask(other), "another sign-in cannot spend it").not.toEqual(request);
  end(browsers.all(db)[1]);
  expect((await owner.api(`request?q=${request.request_id}`)).json.lapse).toBe("revoked");

  const again = await ask(model);
  const waiting = model.refusal("apply_controlled_patch", {
    patch_task_id: id,
    confirmation: "APPLY",
    wait_seconds: 40,
  });
  await until(async () => (await owner.api(`request?q=${again.request_id}`)).json.awaited);
  end(signIns.all(db)[0]);
  expect((await waiting).message).toContain("sign-in was revoked");
  expect((await owner.api("approve_request", again)).json.error.details.status).toBe("expired");
  expect(server.site.repo.read("f.txt")).toBe("a\nb\nc\n");
});
