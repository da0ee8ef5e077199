import { expect, test } from "vitest";
import { comments } from "../../../../src/base/db/comments.ts";
import { browsers, signIns } from "../../../../src/base/db/sign-ins.ts";
import { connect } from "../../../mcp/support.ts";
import { createSite, nodeProfile, until } from "../../../support/gate.ts";
import { createRepo } from "../../../support/repo.ts";
import { addComment, button, confirm, see, stateIs } from "../../review/support.ts";
import { lacksChromium, openTab, PHONE } from "./chromium.ts";
import { createCertificate, lacksOpenssl, serveAppSite, serveBehindBadTunnel } from "./tunnel.ts";

test.skipIf(lacksOpenssl || lacksChromium).each([
  ["desktop", { viewport: { width: 1400, height: 900 } }],
  ["phone", PHONE],
])(
  "from pairing to a commit through a tunnel that delays and drops, on a %s",
  { timeout: 400_000 },
  async (size, device) => {
    const site = createSite(createRepo(), {
      sandbox: "off",
      validation: nodeProfile("console.log('all is well')"),
    });
    const certificate = createCertificate();
    const [app, server, page] = await Promise.all([
      serveAppSite(certificate),
      serveBehindBadTunnel(site, certificate),
      openTab(certificate, device),
    ]);
    const redirect_uri = `${app.origin}/callback`;
    const { client_id } = await server.register({ redirect_uris: [redirect_uri] });
    const request = server.request(client_id, { redirect_uri });

    await page.goto(server.origin + request.url);
    const field = page.getByLabel("Pairing code");
    await field.fill("ABCD-EFGH-TYPO");
    await button(page, "Pair").click();
    await see(page, "wrong, used or expired");
    expect(await field.inputValue()).toBe("ABCD-EFGH-TYPO");
    await field.fill(`${server.origin}/pair#${server.code()}`);
    server.dropNext();
    await button(page, "Pair").click();
    await see(page, "did not answer");
    await button(page, "Pair").dblclick();

    await page.getByLabel("Only those I choose").check();
    await page.keyboard.press("Enter");
    await see(page, "Choose at least one workspace");
    await page.getByRole("radio", { name: /^All/ }).check();
    if (size === "desktop") await page.keyboard.press("Enter");
    else await button(page, "Allow").dblclick();
    await see(page, "Back in the app");
    const { access_token } = await request.redeem(new URL(page.url()).searchParams.get("code"));
    await page.goBack();
    await see(page, "You allowed “App”");
    expect([browsers, signIns].map((table) => table.all(site.db).length)).toEqual([1, 1]);

    const model = await connect(site, "v1", { url: `${server.local}/mcp`, token: access_token });
    const id = await model.submit();
    const { details } = await model.refusedApply(id);
    await page.goto(details.url);
    await see(page.locator(".line.add"), "B");
    const approve = button(page, "Approve");
    if (size === "phone") {
      const [diff, target] = await Promise.all(
        [page.locator(".line.add"), approve].map((one) => one.boundingBox()),
      );
      expect(target.y).toBeGreaterThan(diff.y);
      for (const one of await page.locator(".button:visible").all())
        expect((await one.boundingBox()).height).toBeGreaterThanOrEqual(44);
    }

    await button(page, "Comment on line 2").click();
    server.dropNext();
    await addComment(page, "Once");
    await button(page, "Validate").click();
    await see(page.getByLabel("Validation"), "PASS");

    site.repo.write({ "f.txt": "mine\n" });
    await see(page.getByLabel("APPLY request"), "It would be refused");
    await button(page, "Take in my edits").waitFor();
    site.repo.git("checkout", "f.txt");
    const applying = model.call("apply_controlled_patch", {
      patch_task_id: id,
      confirmation: "APPLY",
      wait_seconds: 40,
    });
    await see(page, "It is waiting for your answer");
    server.dropNext();
    await approve.click();
    await applying;
    await stateIs(page, "applied");
    await confirm(page, "Commit", "COMMIT", "Shout");
    await stateIs(page, "committed");
    expect(site.repo.git("log", "-1", "--format=%s")).toBe("Shout");
    expect(comments.all(site.db)).toHaveLength(1);

    // The reads of a page that opens anew recover too.
    await page.evaluate(() => (location.hash = ""));
    await page.locator(".changes").waitFor({ state: "detached" });
    const before = server.dropped.length;
    await page.route("**/api/changes?*", (route) => route.abort(), { times: 2 });
    server.dropNext();
    await page.goBack();
    await see(page.locator(".line.add"), "B");
    await until(() => server.dropped.length > before);
    expect(await page.getByText("does not answer").count()).toBe(0);
  },
);
