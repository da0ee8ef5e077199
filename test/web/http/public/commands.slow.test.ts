import { expect, test } from "vitest";
import { databaseFile } from "../../../../src/base/db/database.ts";
import { browsers, pairingCodes, signIns } from "../../../../src/base/db/sign-ins.ts";
import { connect, entries, SDKS } from "../../../mcp/support.ts";
import { createSite, nodeProfile, until } from "../../../support/gate.ts";
import { lacks } from "../../../support/programs.ts";
import { createRepo } from "../../../support/repo.ts";
import { createBrowser, ORIGIN, pathWith, servePublic } from "./support.ts";
import { createCertificate, lacksTunnel, serveBehindNginx } from "./tunnel.ts";

const json = async (site, args, options?) =>
  JSON.parse((await site.cli([...args, "--json"], options)).stdout);

test("the flags refuse what would not be safe, and `pair` needs a server", async () => {
  const site = createSite();
  const serve = ["serve", "--http", "0"];
  for (const [args, reason] of [
    [[...serve, "--public-url", "http://gate.test"], "HTTPS address"],
    [[...serve, "--public-url", `${ORIGIN}/below`], "no path"],
    [[...serve, "--public-url", "https://name:word@gate.test"], "HTTPS address"],
    [[...serve, "--public-url", ORIGIN, "--no-token"], "cannot be used with"],
    [[...serve, "--public-url", ORIGIN, "--no-token"], "cannot be used with"],
    [[...serve, "--client-host", "app.test"], "needs --public-url"],
    [["serve", "--public-url", ORIGIN], "needs --http"],
    [["pair"], "serve --http --public-url"],
  ] as const)
    expect(await site.cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
});

test("`pair` prints a working code, and `clients` lists and revokes", async () => {
  const server = await servePublic();
  const { site } = server;
  const { stdout } = await site.cli(["pair"]);
  expect(stdout).toMatch(/[█▀▄]{7}/);
  const [, code] = /https:\/\/gate\.test\/pair#(\S+)/.exec(stdout)!;
  const browser = createBrowser(server);
  const userAgent = "Mozilla/5.0 (iPhone; CPU iPhone OS 19_0 like Mac OS X) Version/19.0 Safari/604.1";
  expect((await browser.submit("/pair", { code }, { "user-agent": userAgent })).status).toBe(200);
  expect(JSON.stringify(entries(site))).not.toContain(code);
  const [first, second] = [await server.signIn({ browser }), await server.signIn({ browser })];

  const listed = await json(site, ["clients"]);
  expect(listed).toMatchObject({
    sign_ins: [first, second].map(({ client_id }) => ({
      name: "App",
      client_id,
      roots: null,
      read_only: false,
    })),
    browsers: [{ name: "Safari on iPhone", origin: ORIGIN }],
  });
  expect(listed.browsers[0]).not.toHaveProperty("digest");
  expect((await site.cli(["clients"])).stdout).toContain(
    `${listed.browsers[0].id.slice(0, 8)}  browser  Safari`,
  );
  for (const id of ["", "nothing"]) expect((await site.cli(["clients", "--revoke", id])).code).toBe(2);

  await site.cli(["clients", "--revoke", listed.sign_ins[0].id.slice(0, 8)]);
  expect([await server.admits(first.access_token), await server.admits(second.access_token)]).toEqual([
    false,
    true,
  ]);
  expect((await server.refresh(first)).error).toBe("invalid_grant");

  const { stderr } = await site.cli(["clients", "--revoke", listed.browsers[0].id]);
  expect(stderr).toContain(`--revoke ${listed.sign_ins[1].id.slice(0, 8)}`);
  expect((await browser.api("inbox")).status).toBe(401);

  const unused = (await json(site, ["pair"])).code;
  await site.cli(["clients", "--revoke-all"]);
  expect(await server.admits(second.access_token)).toBe(false);
  expect((await browser.submit("/pair", { code: unused })).status).toBe(401);
  expect(entries(site).filter(({ action }) => action === "revoke")).toHaveLength(3);
});

test.each([SDKS[0], SDKS[2]])("revoking ends a wait of %s that is under way", async (sdk) => {
  const site = createSite(createRepo(), {
    sandbox: "off",
    validation: nodeProfile("setInterval(() => {}, 1000)"),
  });
  const server = await servePublic(site);
  const { access_token } = await server.signIn();
  const model = await connect(site, sdk, { url: `${server.local}/mcp`, token: access_token });
  const args = { patch_task_id: await model.submit(), wait_seconds: 50 };
  let hasBegun = false;
  let result;
  const onprogress = () => (hasBegun = true);
  model.callWith({ name: "validate_controlled_patch", arguments: args }, { onprogress }).then(
    (answer) => (result = answer),
    () => {},
  );
  await until(() => hasBegun);
  await site.cli(["clients", "--revoke-all"]);
  // The wait's entry is written when it ends, and left alone it would outlast this poll.
  const outcomes = () => entries(site).map(({ outcome }) => outcome);
  await expect.poll(outcomes, { timeout: 30_000 }).toContain("running");
  await expect(model.call("list_tasks")).rejects.toThrow(/revoked|401|unauthorized/i);
  await expect.poll(() => JSON.stringify(result), { timeout: 30_000 }).toContain("sign-in was revoked");
});

test("one sign-in cannot use another's session", async () => {
  const server = await servePublic();
  const [first, second] = [await server.signIn(), await server.signIn()];
  const session = (await server.initialize(first.access_token)).headers.get("mcp-session-id");
  const end = ({ access_token }) =>
    server.send("/mcp", {
      method: "DELETE",
      headers: { authorization: `Bearer ${access_token}`, "mcp-session-id": session },
    });
  expect([(await end(second)).status, (await end(first)).status]).toEqual([404, 200]);
});

test.skipIf(lacks("bwrap", "--ro-bind", "/", "/", "true"))(
  "a model's command cannot reach the database that codes are issued in",
  async () => {
    const site = createSite(createRepo(), { free_commands: true });
    const server = await servePublic(site, { env: { PATH: pathWith("git", "bwrap", "sh", "env") } });
    const { access_token } = await server.signIn();
    const model = await connect(site, "v1", { url: `${server.local}/mcp`, token: access_token });
    const script = `console.log("database:", fs.existsSync(${JSON.stringify(databaseFile(site.stateDir))}))`;
    const argv = [process.execPath, "-e", script];
    const { task_id } = await model.call("run_command", { workspace_id: "app", argv });
    expect((await model.result(task_id)).output).toMatch(/^database: false$/m);
  },
);

test.skipIf(lacksTunnel).each([
  ["", undefined],
  ['proxy_set_header Authorization "";', "MCP through the tunnel"],
  ["proxy_hide_header WWW-Authenticate;", "OAuth discovery"],
  ['proxy_set_header Cookie "";', "pairing"],
  ['if ($http_user_agent = "Claude-User") { return 403; }', "bot rules"],
  ["return 502;", "public address"],
])("`doctor` behind a tunnel with [%s] fails at: %s", async (directives, failing) => {
  const site = createSite(createRepo(), { sandbox: "off" });
  const certificate = createCertificate();
  await serveBehindNginx(site, certificate, { directives });
  const failures = async (env) => {
    const { checks } = await json(site, ["doctor", "--public-url"], {
      env: { PATH: pathWith("git"), ...env },
    });
    if (env === certificate.trust) expect(checks.at(-1).name).toBe(failing ?? "MCP through the tunnel");
    return checks.filter(({ status }) => status === "fail");
  };
  expect(await failures(certificate.trust)).toMatchObject(failing ? [{ name: failing }] : []);
  expect([signIns, browsers, pairingCodes].flatMap((table) => table.all(site.db))).toEqual([]);
  const count = (kind) =>
    entries(site).filter(({ action, outcome }) => [action, outcome].includes(kind)).length;
  expect(count("revoke")).toBe(count("paired") + count("sign_in"));
  if (!failing)
    expect(await failures({})).toMatchObject([{ message: expect.stringContaining("self-signed") }]);
});
