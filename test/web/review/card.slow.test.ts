import { readFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { ORIGIN, servePublic } from "../http/public/support.ts";
import { connect } from "../../mcp/support.ts";
import { nodeProfile, openServer } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { button, see, useBrowser } from "./support.ts";

const openTab = useBrowser();

/** A host made of the MCP Apps SDK's own bridge, which holds the card in a sandboxed frame with no network. */
const HOST = `
  import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
  window.embed = async (html) => {
    const frame = document.body.appendChild(document.createElement("iframe"));
    frame.sandbox = "allow-scripts";
    frame.width = 700;
    window.asked = [];
    addEventListener("message", ({ data }) => data.method && asked.push(data.method));
    const bridge = (window.bridge = new AppBridge(null, { name: "host", version: "0" }, {}, { hostContext: { theme: "dark" } }));
    bridge.onsizechange = ({ height }) => (frame.height = height);
    const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
    await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
    frame.srcdoc = html.replace("<title>", '<meta http-equiv="Content-Security-Policy" content="' + policy + '"><title>');
    await initialized;
  };`;

async function embedCard({ client }) {
  const { tools } = await client.listTools();
  const uri = tools.find(({ name }) => name === "task_result")._meta.ui.resourceUri;
  const [{ mimeType, text }] = (await client.readResource({ uri })).contents;
  expect(mimeType).toBe("text/html;profile=mcp-app");
  expect(text.length).toBeLessThan(75_000);

  const page = await openTab();
  const { outputFiles } = buildSync({
    stdin: { contents: HOST, resolveDir: import.meta.dirname },
    bundle: true,
    write: false,
  });
  await page.addScriptTag({ content: outputFiles[0].text });
  await page.evaluate((html) => (window as any).embed(html), text);
  const host = (method, params) =>
    page.evaluate(([name, given]) => (window as any).bridge[name](given), [method, params]);
  const show = async (args) =>
    host("sendToolResult", await client.callTool({ name: "task_result", arguments: args }));
  return { page, card: page.frameLocator("iframe"), host, show };
}

test("the card shows a proposal's diff and verdict, follows the host, and asks for nothing", async () => {
  const gate = await openServer(createRepo(), {
    validation: nodeProfile("console.log('<b>' + 'broken'); process.exit(1)"),
  });
  const id = await gate.propose({ "g.txt": "<img src=x> \u202e\n" });
  await gate.validate(id);
  const { page, card, host, show } = await embedCard(gate);
  await show({ task_id: id });

  await see(card.locator("header"), "FAIL");
  await see(card, "<b>broken");
  expect(await card.locator(".line.add").allTextContents()).toEqual(["<img src=x> <U+202E>"]);
  const theme = () => card.locator("html").evaluate((html) => html.style.colorScheme);
  expect(await theme()).toBe("dark");
  await host("setHostContext", { theme: "light" });
  await expect.poll(theme, { timeout: 30_000 }).toBe("light");
  const height = await card
    .locator("body")
    .evaluate((body) => Math.ceil(body.getBoundingClientRect().height));
  await page.locator(`iframe[height="${height}"]`).waitFor();

  expect(await host("teardownResource", {})).toEqual({});
  expect(new Set(await page.evaluate("asked"))).toEqual(
    new Set(["ui/initialize", "ui/notifications/initialized", "ui/notifications/size-changed"]),
  );
});

test("the card puts a run's failures first, and finds them in the output", async () => {
  const output = readFileSync(new URL("../../fixtures/output/tsc.txt", import.meta.url), "utf8");
  const script = `console.log(${JSON.stringify(output)}); process.exitCode = 1`;
  const gate = await openServer(createRepo(), { validation: nodeProfile(script) });
  const id = await gate.submit();
  const { failures } = await gate.validate(id);
  const { card, show } = await embedCard(gate);
  await show({ task_id: id });
  await see(card.getByLabel("Failures"), failures[0].name);
  expect(await button(card, "Show in log").count()).toBe(failures.length);
  await card.getByLabel("Search the log").fill("error ts");
  await see(card, `1 of ${failures.length}`);
});

test("the card says when a diff is cut, and shows later pages and refusals", async () => {
  const gate = await openServer();
  const id = await gate.propose({ "long.txt": "A line of some length.\n".repeat(2000) });
  const { card, show } = await embedCard(gate);
  await show({ task_id: id });
  await see(card, "This is only the start of the diff");
  await show({ task_id: id, offset: (await gate.result(id)).next_offset });
  await see(card.locator("pre"), "+A line of some length.");
  await show({ task_id: "nothing" });
  await see(card, "UNKNOWN_TASK");
});

test("at a public address, the card asks the host to open the proposal's page", async () => {
  const server = await servePublic();
  const { access_token } = await server.signIn();
  const model = await connect(server.site, "v1", { url: `${server.local}/mcp`, token: access_token });
  const id = await model.submit();
  const { page, card, show } = await embedCard(model);
  await page.evaluate("void (bridge.onopenlink = async ({ url }) => ((window.opened = url), {}))");
  await show({ task_id: id });
  const link = `${ORIGIN}/#task=${id}`;
  await card.getByRole("link", { name: link }).click();
  await expect.poll(() => page.evaluate("window.opened"), { timeout: 30_000 }).toBe(link);
});

test("the card is the server's only resource", async () => {
  const { client } = await openServer();
  expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual(["ui://patchgate/proposal"]);
  await expect(client.readResource({ uri: "ui://patchgate/other" })).rejects.toThrow("ui://patchgate/other");
});
