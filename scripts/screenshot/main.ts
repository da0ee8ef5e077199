// Makes docs/images/review.png from the built program: `npm run build && npx tsx scripts/screenshot/main.ts`.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../../test/web/review/chromium.ts";
import { COMMENT } from "./project.ts";
import { setScene } from "./scene.ts";

const home = realpathSync(mkdtempSync(join(tmpdir(), "patchgate-screenshot-")));
const [scene, browser] = await Promise.all([setScene(home), launchChromium()]);
const page = await browser.newPage({ viewport: { width: 1440, height: 1070 }, deviceScaleFactor: 1.5 });
const open = (task: string) => page.goto(`${new URL(scene.link).origin}/#task=${task}`);
let running: string | undefined;
try {
  await page.goto(scene.link);
  await open(await scene.generate("Release version 1.0.0"));
  for (const word of ["Apply", "Commit"]) {
    await page.getByRole("button", { name: `${word}…` }).click();
    if (word === "Commit") await page.getByLabel("Commit message").fill("Release 1.0.0");
    await page.getByRole("button", { name: word.toUpperCase(), exact: true }).click();
  }
  await page.locator(".heading").getByText("committed").waitFor();

  await scene.generate("Say how to install it");
  const shown = await scene.generate("Honour Retry-After when the server sends 429");
  running = await scene.generate("Give requests their own timeouts", false);
  await scene.call("apply_controlled_patch", { patch_task_id: shown, confirmation: "APPLY" });

  await open(shown);
  await page.getByText("APPLY?").waitFor();
  await page.locator("mark").first().waitFor();
  await page.locator(".findings li").first().waitFor();
  await page.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  await page.getByRole("button", { name: "Comment on line 11", exact: true }).first().click();
  await page.getByLabel("Comment", { exact: true }).fill(COMMENT);
  await page.getByRole("button", { name: "Add comment" }).click();
  await page.locator(".thread .comment").waitFor();
  await page.getByRole("button", { name: "Send to agent…" }).waitFor();
  await page.evaluate(() => window.scrollTo(0, 0));
  await page.mouse.move(0, 0);
  await page.screenshot({ path: "docs/images/review.png", animations: "disabled" });
} finally {
  if (running) await scene.call("control_task", { task_id: running, action: "interrupt" });
  await Promise.all([scene.close(), browser.close()]);
  rmSync(home, { recursive: true, force: true, maxRetries: 10 });
}
