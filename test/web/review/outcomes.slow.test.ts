import { join } from "node:path";
import { expect, test } from "vitest";
import { scripted, withAgent } from "../../agents/supervision/support.ts";
import { APPROVE, connect } from "../../mcp/support.ts";
import { createSite, nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import {
  addComment,
  button,
  confirm,
  eventually,
  isInView,
  numbered,
  openReview,
  see,
  startReview,
  stateIs,
  useBrowser,
} from "./support.ts";

const openTab = useBrowser();

test("a host's dialog and the page say all that a write does, and a failing signer shows on both sides", async () => {
  const site = createSite(createRepo({ "f.txt": "a\nb\nc\n", "g.txt": "g\n" }), { approval: "human" });
  const dialogs: string[] = [];
  const host = await connect(site, "v1", { onDialog: ({ message }) => (dialogs.push(message), APPROVE) });
  const first = await host.propose({ "f.txt": "a\nB\nc\n", "g.txt": "G\n", "new.txt": "n\n" });
  await host.apply(first);
  const review = await startReview(site, { args: [first] });
  const page = await openTab();
  await page.goto(review.link);
  await button(page, "Revert…").click();
  await see(page.getByRole("dialog"), "restores 2 files and deletes 1 new file");
  const without = [{ path: "g.txt" }, { path: "new.txt" }];
  const { task_id: id } = await review.send("keep_part", { patch_task_id: first, without });
  await review.send("add_comment", { patch_task_id: id, body: "Hm" });
  await page.evaluate((task) => (location.hash = `task=${task}`), id);
  await button(page, "Apply…").click();
  await see(page.getByRole("dialog"), "it also restores g.txt, and deletes new.txt");
  await page.keyboard.press("Escape");
  await host.apply(id);
  expect(dialogs.at(-1)).toContain("restored g.txt\n  deleted new.txt");

  site.repo.git("config", "commit.gpgsign", "true");
  site.repo.git("config", "gpg.program", join(site.home, "no-signer"));
  const refusal = await host.refusedCommit(id, "Shout");
  expect(refusal.code).toBe("COMMIT_FAILED");
  const panel = page.getByLabel("COMMIT request");
  for (const text of ["but it has not happened", "The last attempt failed", "no-signer"])
    await see(panel, text);
  await see(page.getByLabel("Inbox"), "COMMIT failed");
  expect((await site.cli(["approve"])).stdout).toContain("The last attempt failed");
  await button(page, "Withdraw").click();
  await see(panel, "You withdrew your approval");
  expect(await page.getByText("You rejected").count()).toBe(0);

  site.repo.git("config", "commit.gpgsign", "false");
  await button(page, "Commit…").click();
  for (const text of ["not validated", "1 open comment"]) await see(page.getByRole("dialog"), text);
});

test("Send to agent makes a revision from the comments, which has viewed marks of its own", async () => {
  const agent = scripted(`write("f.txt", "a\\nquiet\\nc\\n"); say("Done.");`);
  const gate = await withAgent(agent, { policy: { validation: nodeProfile("process.exit(1)") } });
  const id = await gate.submit();
  await gate.validate(id);
  const page = await openReview(openTab, gate, id);
  await button(page, "Comment on line 2").click();
  await addComment(page, "Too loud");
  await confirm(page, "Send to agent", "Send");
  await see(page.locator(".line.add"), "quiet");
  await stateIs(page, "revision 2");

  await button(page, "Since parent").click();
  await see(page.locator(".line.del"), "B");
  await button(page, "Viewed").click();
  await page.locator(".line.add").waitFor({ state: "detached" });
  await button(page, "Since base").click();
  await see(page.locator(".line.add"), "quiet");
});

test("unticked files outlast a reload, text outlasts the server, and a hidden tab asks for nothing", async () => {
  const gate = await openGate(createRepo(), { validation: nodeProfile("process.exit(1)") });
  const id = await gate.propose({ "f.txt": "a\nB\nc\n", "g.txt": "g\n" });
  await gate.validate(id);
  gate.configure({ validation: nodeProfile("process.exit(1)"), sandbox_allow: { env: ["COLOUR=red"] } });
  const first = await startReview(gate, { args: [id] });
  const page = await openTab();
  await page.goto(first.link);
  await see(page.getByLabel("Inbox"), "outdated FAIL");
  await page.getByTitle("Keep this file").last().uncheck();
  await page.reload();
  await see(page, "1 file left out");

  const polls: any[] = [];
  page.on("request", (sent) => sent.url().includes("/api/watch") && polls.push(sent));
  const setHidden = (value) =>
    page.evaluate((hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await setHidden(true);
  // A poll that began just before may still be reported.
  await page.waitForTimeout(1000);
  polls.length = 0;
  await first.send("add_comment", { patch_task_id: id, body: "While hidden" });
  await page.waitForTimeout(1500);
  expect([polls.length, await page.getByText("While hidden").count()]).toEqual([0, 0]);
  await setHidden(false);
  await see(page, "While hidden");

  await first.stop();
  await see(page, "The review server does not answer");
  expect(await isInView(button(page, "Keep the rest")), "beside the notice").toBe(true);
  await button(page, "Comment").click();
  await page.keyboard.type("Typed in the dark");
  const second = await startReview(gate, { args: [id] });
  await page.goto(second.link);
  await eventually(async () => (await second.read("task", id)).drafts["comment "]).toBe("Typed in the dark");
  await see(page, "1 file left out");
});

test("in a long diff of wrapped lines, the file list lands on its file, and the focus stays in sight", async () => {
  const gate = await openGate();
  const files = Object.fromEntries(
    ["a", "b", "c", "d", "e", "g"].map((name) => [`${name}.md`, numbered(400, `${name} `.repeat(120))]),
  );
  const page = await openReview(openTab, gate, await gate.propose(files));
  await page.getByLabel("Files", { exact: true }).getByText("e.md").click();
  const file = page.locator('.file[data-path="e.md"]');
  await page.locator('.file[data-path="d.md"] .line').last().waitFor({ state: "attached" });
  await page.waitForTimeout(500);
  expect(await isInView(file.locator("h3"))).toBe(true);

  // A line that has just scrolled under the headings is inside the window, and still has to be brought out.
  const line = file.locator(".line button").nth(3);
  await line.evaluate((element) => {
    scrollBy(0, element.getBoundingClientRect().top - 50);
    element.focus();
  });
  expect(await isInView(line)).toBe(true);

  await page.evaluate(() => scrollTo(0, 0));
  await page.keyboard.press("x");
  expect(await page.locator('.viewed[aria-pressed="true"]').count()).toBe(0);
});
