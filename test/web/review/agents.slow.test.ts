import { expect, test } from "vitest";
import { nodeProfile } from "../../support/gate.ts";
import { FOREVER, recorded, scripted, withAgent } from "../../agents/supervision/support.ts";
import { button, openReview, see, useBrowser } from "./support.ts";

const openTab = useBrowser();

test("a repair loop shows its answer and its rounds", async () => {
  const agent = scripted(`write("n.txt", fs.existsSync("n.txt") ? "2" : "1"); say("I counted <up>.");`);
  const validation = nodeProfile(`process.exit(fs.readFileSync("n.txt", "utf8") === "2" ? 0 : 1)`);
  const gate = await withAgent(agent, { policy: { validation } });
  const page = await openReview(openTab, gate, await gate.generate("Count.", { max_rounds: 3 }));
  await see(page.getByLabel("Agent"), "2 rounds · stopped at PASS");
  await see(page.getByLabel("Agent"), "I counted <up>.");
  await page.getByLabel("Lineage").getByRole("img", { name: "FAIL" }).click();
  await page.getByRole("heading", { name: "Round 1: Count." }).waitFor();
});

test("a running agent shows its log, and can be stopped", async () => {
  const gate = await withAgent(scripted(FOREVER), { policy: { validation: nodeProfile("") } });
  const page = await openReview(openTab, gate, await gate.generate("Think.", { max_rounds: 2 }));
  await see(page.getByRole("log"), "Round 1 of at most 2");
  await button(page, "Stop…").click();
  await button(page, "Stop").click();
  await see(page, "TASK_INTERRUPTED");
  await gate.settled();
  expect((await gate.call("list_tasks")).tasks[0].state).toBe("failed");
});

test("an inspection shows what the agent was seen to do, and a job its result and log", async () => {
  const commands = { count: [process.execPath, "-e", "console.log(6 * 7 + ' apples')"] };
  const gate = await withAgent(recorded("claude", "work"), { policy: { sandbox: "off", commands } });
  const page = await openReview(openTab, gate, await gate.ask("Look."));
  await button(page, "Seen to do (3)").click();
  expect(await page.locator(".evidence .muted").allTextContents()).toEqual([
    "completed",
    "exit 3",
    "declined",
  ]);
  await page.getByLabel("Audit").getByRole("listitem").first().waitFor();

  await gate.call("run_command", { workspace_id: "app", command: "count", wait_seconds: 0 });
  await page.getByRole("link", { name: "count" }).click();
  await see(page.getByLabel("Command").locator("header"), "exit 0");
  await see(page.getByRole("log"), "42 apples");
});
