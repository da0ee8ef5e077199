import { expect, test } from "vitest";
import { nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { button, openReview, see, useBrowser } from "./support.ts";

const openTab = useBrowser();

test("markup and control characters in a diff, a path and a log stay text", async () => {
  const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
  const script = String.raw`console.log("<i>" + "slanted</i>\x1b[2J\x07 \u202e"); process.exit(1)`;
  const gate = await openGate(createRepo(), { validation: nodeProfile(script) });
  const lines = [markup, "ok \u202e ko", "zero\u200bwidth", "x\rdiff --git a/y b/y", "\u001b[31m"];
  const id = await gate.propose({ "a&lt;b #?.html": `${lines.join("\n")}\n`, "z é.txt": "last\n" });
  await gate.validate(id);
  const page = await openReview(openTab, gate, id);

  await see(page.getByRole("log"), "<i>slanted</i>^G <U+202E>");
  await see(page, "last");
  expect(await page.locator(".file .path").allTextContents()).toEqual(["a&lt;b #?.html", "z é.txt"]);
  expect(await page.locator(".line code").allTextContents()).toEqual([
    markup,
    "ok <U+202E> ko",
    "zero<U+200B>width",
    "x^Mdiff --git a/y b/y",
    "^[[31m",
    "last",
  ]);
  expect(await page.locator("main").locator("img, script, i").count()).toBe(0);
});

test("syntax and changed words are marked in both layouts, with the repairs and warnings", async () => {
  const gate = await openGate(createRepo({ "sum.ts": "const sum = left - right;\nexport { sum };\n" }));
  const secret = `ghp_${"aB3dE6gH9".repeat(4)}`;
  const diff = `--- a/sum.ts\n+++ b/sum.ts\n@@ -7,2 +7,3 @@\n-const sum = left - right;\n+const sum = left + right;\n+// ${secret}\n export { sum };\n`;
  const page = await openReview(openTab, gate, await gate.submit(diff));
  await see(page.getByLabel("Repairs"), "wrong line number");
  await see(page.getByLabel("Warnings"), "sum.ts:2");
  await see(page.locator(".line-note"), "secret");
  expect(await page.locator("mark").allTextContents()).toEqual(["-", "+"]);
  expect(await page.locator("[data-scope=keyword]").allTextContents()).toEqual(["const", "const", "export"]);

  await button(page, "Side by side").click();
  await page.reload();
  await page.locator(".pair").first().waitFor();
  expect(await page.locator(".pair").first().locator("code").allTextContents()).toEqual([
    "const sum = left - right;",
    "const sum = left + right;",
  ]);
});

test("of 500 files only those near the window are drawn, and the last line can be reached", async () => {
  const gate = await openGate();
  const text = (name, lines) => Array.from({ length: lines }, (_, line) => `let ${name}_${line};\n`).join("");
  const files = Array.from({ length: 500 }, (_, index) => [
    `src/m${1000 + index}.js`,
    text(`m${index}`, index === 499 ? 5000 : 20),
  ]);
  const page = await openReview(openTab, gate, await gate.propose(Object.fromEntries(files)));
  await see(page, "m0_19;");
  expect(await page.locator(".file").count()).toBe(500);
  expect(await page.locator(".line").count()).toBeLessThan(500);

  await button(page.getByRole("navigation", { name: "Files" }), /m1250\.js/).click();
  await see(page, "m250_0;");
  await page.getByLabel("Filter files").fill("m1499");
  await see(page, "1 of 500 files");
  await page.locator(".file").scrollIntoViewIfNeeded();
  await expect
    .poll(
      async () => {
        await page.evaluate(() => window.scrollTo(0, document.body.scrollHeight));
        return page.getByText("m499_4999;").count();
      },
      { timeout: 30_000 },
    )
    .toBe(1);
  expect(await page.locator(".line").count()).toBeLessThan(2000);
});

test("a narrow, dark window never scrolls sideways, and has a way back", async () => {
  const gate = await openGate(createRepo(), { approval: "human" });
  const id = await gate.propose({ [`${"deep/".repeat(20)}${"n".repeat(90)}.txt`]: `${"w".repeat(500)}\n` });
  await gate.refusedApply(id);
  const page = await openReview(
    () => openTab({ viewport: { width: 360, height: 700 }, colorScheme: "dark" }),
    gate,
    id,
  );
  const ground = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  await see(page, "wwww");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await ground()).toBe("rgb(14, 16, 20)");

  await page.getByRole("link", { name: "Inbox" }).click();
  await button(page, "Light or dark").click();
  expect(await ground()).toBe("rgb(247, 247, 249)");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("the audit's findings are listed, and shown under their lines", async () => {
  const gate = await openGate(createRepo({ "sum.test.js": 'test("adds", check);\n' }));
  const diff =
    '--- a/sum.test.js\n+++ b/sum.test.js\n@@ -1 +1 @@\n-test("adds", check);\n+test.skip("adds", check);\n';
  const id = await gate.submit(diff);
  const { verdict, findings } = await gate.call("audit_task", { task_id: id });
  const page = await openReview(openTab, gate, id);
  const panel = page.getByLabel("Audit");
  await see(panel.locator("header"), verdict);
  for (const { message } of findings) await see(panel, message);
  await button(panel, "sum.test.js:1").waitFor();
  await see(page.locator(".line.add + .line-note"), "skip");
});
