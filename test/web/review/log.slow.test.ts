import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { captured } from "../../validation/failures/support.ts";
import { button, eventually, openReview, see, useBrowser } from "./support.ts";

const openTab = useBrowser();

/** The marked stretch of the log, if its start can be seen in the log's pane. */
const markInView = (page) =>
  page.getByRole("log").evaluate((pane) => {
    const [range] = [...(CSS.highlights.get("current") ?? [])] as Range[];
    const top = range?.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    return top >= 0 && top < pane.clientHeight ? range.toString() : "";
  });

const TESTS = `const { test } = require("node:test");
const { equal } = require("node:assert");
const noise = (word) => { for (let n = 0; n < 150; n++) test(word + n, () => {}); };
noise("before ");
test("adds prices", () => equal(1 + 1, 3));
noise("between ");
test("rounds cents", () => equal(0.1 + 0.2, 0.3));
noise("after ");
`;

test("a real runner's failures come first, and lead into a log that can be searched and enlarged", async () => {
  const argv = [process.execPath, "--test-reporter=tap", "cart.test.js"];
  const gate = await openGate(createRepo(), { validation: { validation: [{ name: "test", argv }] } });
  const id = await gate.propose({ "cart.test.js": TESTS });
  await gate.validate(id);
  const page = await openReview(openTab, gate, id);
  const failures = page.getByLabel("Failures").getByRole("listitem");

  await eventually(() => markInView(page)).toMatch(/^not ok 151 - adds prices/);
  expect(await failures.locator("strong").allTextContents()).toEqual(["adds prices", "rounds cents"]);
  await button(failures.last(), "Show in log").click();
  await eventually(() => markInView(page)).toMatch(/^not ok 302 - rounds cents/);

  const small = (await page.getByRole("log").boundingBox()).height;
  await page.keyboard.press("l");
  await eventually(async () => (await page.getByRole("log").boundingBox()).height).toBeGreaterThan(2 * small);
  await page.getByLabel("Search the log").fill("- AFTER 14");
  await see(page, "1 of 11");
  await page.keyboard.press("Shift+Enter");
  await see(page, "11 of 11");
  expect(await markInView(page)).toBe("- after 14");
  await page.getByLabel("Search the log").fill("(");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await button(page, "Enlarge the log").waitFor();

  await button(failures.last(), "cart.test.js:7").click();
  await see(page.locator(".line.marked"), "rounds cents");
});

test("a command shows its exit code and no verdict, with the failures of pytest, cargo and go", async () => {
  const files = Object.fromEntries(["pytest", "cargo", "go"].map((tool) => [tool, captured(tool)]));
  const script = "console.log(fs.readFileSync(process.argv[1], 'utf8')); process.exitCode = 2";
  const commands = Object.fromEntries(
    Object.keys(files).map((tool) => [tool, [process.execPath, "-e", script, tool]]),
  );
  const gate = await openGate(createRepo(files), { sandbox: "off", commands });
  const page = await openReview(openTab, gate);
  for (const command of Object.keys(files)) {
    const { task_id } = await gate.call("run_command", { workspace_id: "app", command, wait_seconds: 0 });
    await page.evaluate((id) => (location.hash = `task=${id}`), task_id);
    await page.getByRole("heading", { name: command }).waitFor();
    const panel = page.getByLabel("Command");
    await see(panel.locator("header").first(), "exit 2");
    expect(await panel.locator("header").first().textContent()).not.toContain("FAIL");
    await see(page.locator(".item[aria-current=true]"), "exit 2");
    const last = panel.getByLabel("Failures").getByRole("listitem").last();
    const name = await last.locator("strong").textContent();
    await button(last, "Show in log").click();
    await eventually(() => markInView(page)).toContain(name.split(/[ .:]/).at(-1));
  }
});

test("a live log stays still while it is read, and stays open on a PASS", async () => {
  const repo = createRepo();
  const script = `
    const print = (word) => { for (let n = 0; n < 4000; n++) console.log(word + " line of some length " + n); };
    const when = (file, then) => { const timer = setInterval(() => fs.existsSync(${JSON.stringify(repo.outside)} + file) && (clearInterval(timer), then()), 20); };
    print("first");
    when("/more", () => print("second"));
    when("/end", () => {});`;
  const gate = await openGate(repo, { sandbox: "off", validation: nodeProfile(script) });
  const page = await openReview(openTab, gate, await gate.submit());
  const log = page.getByRole("log");
  const has = (text) => eventually(() => log.evaluate((pane, part) => pane.textContent.includes(part), text));
  const reading = () => log.evaluate((pane) => [pane.scrollTop, String(getSelection())]);

  await button(page, "Validate").click();
  await has("first line of some length 3999").toBe(true);
  expect((await reading())[0]).toBeGreaterThan(50_000);
  await log.evaluate(async (pane) => {
    const start = pane.textContent.indexOf("first line of some length 20\n");
    getSelection().setBaseAndExtent(pane.firstChild, start, pane.firstChild, start + 28);
    pane.scrollTop = 400;
    await new Promise((scrolled) => pane.addEventListener("scroll", scrolled));
  });
  writeFileSync(`${repo.outside}/more`, "");
  await has("second line of some length 3999").toBe(true);
  writeFileSync(`${repo.outside}/end`, "");
  await has("step 1: PASS").toBe(true);
  await button(page, "Run again").waitFor();
  expect(await reading()).toEqual([400, "first line of some length 20"]);
});

test("a validation can be stopped, and a verdict that no longer holds says why", async () => {
  const repo = createRepo();
  const script = `fs.existsSync(${JSON.stringify(`${repo.outside}/quick`)}) || setInterval(() => {}, 1000)`;
  const policy = { sandbox: "off", validation: nodeProfile(script) };
  const gate = await openGate(repo, policy);
  const page = await openReview(openTab, gate, await gate.submit());
  const panel = page.getByLabel("Validation");
  await button(panel, "Validate").click();
  await see(panel.getByRole("log"), "==> step 1");
  await button(panel, "Stop").click();
  await see(panel, "INCOMPLETE");

  writeFileSync(`${repo.outside}/quick`, "");
  await button(panel, "Run again").click();
  await see(panel.locator("header"), "PASS");
  writeFileSync(`${repo.root}/local.ini`, "");
  gate.configure({ ...policy, worktrees: { copy: ["local.ini"] } });
  await see(panel.locator("header"), "outdated");
  await see(panel, "The PASS is outdated, because");
});

test("a proposal's page shows the images that its change's commands made", async () => {
  const gate = await openGate(createRepo());
  const first = await gate.propose({ "a.txt": "a\n" });
  const gif = "R0lGODlhAgABAIAAAAAAAP///ywAAAAAAgABAAACAkQKADs=";
  const argv = [process.execPath, "-e", `fs.writeFileSync("shot.gif", Buffer.from("${gif}", "base64"))`];
  await gate.result(
    (await gate.call("run_command", { workspace_id: "app", argv, patch_task_id: first })).task_id,
  );
  const page = await openReview(
    openTab,
    gate,
    await gate.propose({ "b.txt": "b\n" }, { parent_task_id: first }),
  );
  await see(page, "shot.gif, made by a command on revision 1");
  await eventually(() => page.locator(".images img").evaluate((image: any) => image.naturalWidth)).toBe(2);
});
