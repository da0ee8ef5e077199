import { request } from "node:http";
import { expect, test } from "vitest";
import { ledger } from "../../../src/base/db/ledger.ts";
import { createSite, openGate } from "../../support/gate.ts";
import { see, startReview, useBrowser } from "./support.ts";

const openTab = useBrowser();

function statusOf(review, path, headers, body?) {
  return new Promise((resolve, reject) => {
    request(`${review.origin}${path}`, { method: body ? "POST" : "GET", headers })
      .on("response", (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(body);
  });
}

test("a wrong token, Origin or Host is refused and recorded, and applies nothing", async () => {
  const gate = await openGate();
  const apply = JSON.stringify({ patch_task_id: await gate.submit(), confirmation: "APPLY" });
  const [review, other] = await Promise.all([startReview(gate), startReview(gate)]);
  const authorization = `Bearer ${review.token}`;
  const before = gate.repo.fingerprint();

  const attempt = (headers) => statusOf(review, "/api/apply_controlled_patch", headers, apply);
  expect(await attempt({})).toBe(401);
  expect(await attempt({ authorization: `Bearer ${other.token}` })).toBe(401);
  expect(await attempt({ authorization, origin: other.origin })).toBe(403);
  expect(await attempt({ authorization, host: `rebound.invalid:${review.port}` })).toBe(403);
  expect(await statusOf(review, `/api/inbox?token=${review.token}`, {})).toBe(401);
  expect(await statusOf(review, "/", { host: "rebound.invalid" })).toBe(403);

  expect(gate.repo.fingerprint()).toEqual(before);
  expect(ledger.all(gate.db, "WHERE task_id IS NULL ORDER BY seq").map(({ outcome }) => outcome)).toEqual([
    "WRONG_TOKEN",
    "WRONG_TOKEN",
    "FOREIGN_ORIGIN",
    "FOREIGN_HOST",
    "WRONG_TOKEN",
    "FOREIGN_HOST",
  ]);
  expect(await attempt({ authorization, origin: review.origin })).toBe(200);
  expect(gate.repo.read("f.txt")).toBe("a\nB\nc\n");
});

test("a flood of refusals does not fill the ledger", async () => {
  const site = createSite();
  const review = await startReview(site);
  for (let count = 0; count < 150; count++) await statusOf(review, "/api/inbox", {});
  expect(ledger.all(site.db, "").length).toBeLessThan(50);
});

test("a bad request gets its reason, and the server stays up", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const review = await startReview(gate);
  const post = async (body) => (await review.api("add_comment", { method: "POST", body })).error;
  expect((await post("{")).message).toContain("not JSON");
  expect((await post("x".repeat(300_000))).code).toBe("LIMIT_EXCEEDED");
  expect((await review.send("keep_part", { id })).error.code).toBe("INVALID_ARGUMENT");
  expect((await review.send("keep_part", null)).error.code).toBe("INVALID_ARGUMENT");
  // The page acts as a person, so it gets only the operations that it has buttons for.
  const run = JSON.stringify({ workspace_id: "app", argv: ["true"] });
  expect(await statusOf(review, "/api/run_command", { authorization: `Bearer ${review.token}` }, run)).toBe(
    404,
  );
  expect(
    (await review.send("apply_controlled_patch", { patch_task_id: id, confirmation: "apply" })).error.code,
  ).toBe("CONFIRMATION_REQUIRED");
  expect((await review.read("task", "nothing")).error.code).toBe("UNKNOWN_TASK");
  for (const path of ["/api/constructor", "/api/apply_controlled_patch", "/patchgate.js", "//"]) {
    expect(await statusOf(review, path, { authorization: `Bearer ${review.token}` })).toBe(404);
  }
  expect((await review.read("task", id)).proposal.state).toBe("proposed");
});

test("the command names a busy port, a bad port and an unknown id", async () => {
  const site = createSite();
  const { port } = await startReview(site);
  expect((await site.cli(["review", "--port", port])).stderr).toContain("it is in use");
  expect(await site.cli(["review", "--port", "70000"])).toMatchObject({ code: 2 });
  expect((await site.cli(["review", "ffff"])).stderr).toContain("UNKNOWN_TASK");
});

test("the token leaves the address, travels in one header only, and survives a reload", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const review = await startReview(gate, { args: [id.slice(0, 6)] });
  const page = await openTab();
  const requests: any[] = [];
  page.on("request", (sent) => requests.push(sent));
  const response = await page.goto(review.link);
  await page.locator(".line.add").waitFor();

  expect(page.url()).toBe(`${review.origin}/#task=${id}`);
  expect(response.headers()["content-security-policy"]).toMatch(
    /^default-src 'none'.*frame-ancestors 'none'/,
  );
  for (const sent of requests) {
    const { authorization: _, ...headers } = await sent.allHeaders();
    expect(headers.referer).toBeUndefined();
    expect(JSON.stringify([sent.url().split("#")[0], headers])).not.toContain(review.token);
  }
  await page.reload();
  await page.locator(".line.add").waitFor();
});

test("a tab says when it has no token or no server, and takes the link of the next launch", async () => {
  const site = createSite();
  const first = await startReview(site);
  const page = await openTab();
  await page.goto(first.origin);
  await see(page, "This tab has no valid token");
  await page.goto(first.link);
  await see(page, "Nothing waits for you");

  await first.stop();
  await see(page, "The review server does not answer");
  const second = await startReview(site, { args: ["--port", first.port] });
  await see(page, "This tab has no valid token");
  await page.goto(second.link);
  await see(page, "Nothing waits for you");
});
