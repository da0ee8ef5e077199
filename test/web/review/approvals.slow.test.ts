import { once } from "node:events";
import { expect, test } from "vitest";
import { APPROVE, connect } from "../../mcp/support.ts";
import { createSite, nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { addComment, button, confirm, openReview, see, stateIs, startReview, useBrowser } from "./support.ts";

const openTab = useBrowser();
const HUMAN = { approval: "human" };

async function reject(page, comment) {
  await button(page, "Reject…").click();
  await page.getByRole("dialog").getByRole("textbox").fill(comment);
  await button(page, "Reject").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test("a model's APPLY and COMMIT wait for the page, which shows the exact message", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  const page = await openReview(openTab, gate, id);

  await gate.refusedApply(id);
  await see(page.getByLabel("APPLY request"), (await gate.result(id)).tree);
  await button(page, "Approve").click();
  await see(page, "You approved the APPLY");
  expect(gate.repo.read("f.txt")).toBe("a\nb\nc\n");
  await gate.apply(id);

  const message = "Shout\n\n  <b>indented</b> \u202ebackwards";
  await gate.refusedCommit(id, message);
  expect(await page.getByLabel("COMMIT request").locator("pre").last().textContent()).toBe(
    "Shout\n\n  <b>indented</b> <U+202E>backwards",
  );
  await reject(page, "Say why.");
  expect((await gate.refusedCommit(id, message)).details).toMatchObject({
    status: "rejected",
    comment: "Say why.",
  });
});

test("requests about no task show their content, and are answered one by one", async () => {
  const repo = createRepo();
  const site = createSite(repo, {}, { ...HUMAN, workspaces: [{ kind: "project_root", root: repo.outside }] });
  const gate = await site.connect();
  const page = await openReview(openTab, gate);
  const open = (title) => page.getByRole("link", { name: title }).click();
  const approved = async (tool, args, title, ...content) => {
    expect((await gate.refusal(tool, args)).code).toBe("APPROVAL_REQUIRED");
    await open(title);
    for (const text of content) await see(page.getByLabel(`${args.confirmation} request`), text);
    await button(page, "Approve").click();
    await see(page, `You approved the ${args.confirmation}`);
    const result = await gate.call(tool, args);
    await see(page, `The ${args.confirmation} was carried out`);
    return result;
  };

  const { workspace_id } = await approved(
    "bind_project",
    { project_path: repo.root, confirmation: "BIND" },
    "Bind a repository",
    repo.root,
  );
  await approved(
    "authorize_workspace_write",
    { workspace_id, confirmation: "AUTHORIZE" },
    "Permit writes",
    repo.root,
  );
  const configure = { workspace_id, profile: nodeProfile("a  b"), confirmation: "CONFIGURE" };
  await approved("configure_validation_profile", configure, "Set a validation profile", '"-e", "a  b"]');

  const create = { parent: repo.outside, name: "fresh", confirmation: "CREATE" };
  await gate.refusal("create_project", create);
  await open("Create a repository");
  await see(page, `${repo.outside}/fresh`);
  await reject(page, "Not there.");
  await see(page, "You rejected the CREATE");
  expect((await gate.refusal("create_project", create)).message).toContain("Not there.");
});

test("a rejection reaches the model when nothing was asked", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  const page = await openReview(openTab, gate, id);
  await reject(page, "Keep it quiet.");
  await see(page, "Keep it quiet.");
  await see(page.getByRole("region", { name: "Done" }), "rejected");
  expect((await gate.result(id)).rejection).toEqual({
    action: "APPLY",
    comment: "Keep it quiet.",
    revision: 1,
  });
});

test("a rejection withdraws an unspent approval, and an answer cannot be given twice", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  const review = await startReview(gate);
  const request = { request_id: (await gate.refusedApply(id)).details.request_id };
  expect(await review.send("approve_request", request)).toMatchObject({ status: "approved" });
  await review.send("reject_proposal", { patch_task_id: id, comment: "On second thoughts, no." });
  expect((await review.send("approve_request", request)).error.code).toBe("INVALID_STATE_TRANSITION");
  expect((await gate.refusedApply(id)).message).toContain("On second thoughts, no.");
});

test("a waiting call gets the comments of a rejection, and acts on an approval by itself", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  const page = await openReview(openTab, gate, id);
  const waiting = () =>
    gate.attempt("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY", wait_seconds: 40 });
  await button(page, "Comment on line 2").click();
  await addComment(page, "Too loud");

  const first = waiting();
  await see(page, "It is waiting for your answer");
  await reject(page, "");
  expect(JSON.stringify((await first).error)).toContain("Too loud");
  await see(page, "You rejected the APPLY");

  const second = waiting();
  await button(page, "Approve").click();
  expect(await second).toMatchObject({ applied: true });
  await stateIs(page, "applied");
  expect(await page.getByText("You rejected").count()).toBe(0);
});

test("every live approval is in view, and a rejection withdraws them all", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  const review = await startReview(gate, { args: [id] });
  await review.send("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY" });
  const page = await openTab();
  await page.goto(review.link);
  await gate.refusedCommit(id, "first");
  await button(page, "Approve").click();
  await see(page, "You approved the COMMIT");
  await gate.refusedCommit(id, "second");
  await see(page.getByLabel("COMMIT request").filter({ hasText: "asks to" }), "second");
  await see(page.getByLabel("COMMIT request").filter({ hasText: "You approved" }), "first");

  await reject(page, "");
  await see(page, "You rejected the COMMIT");
  expect(await page.getByText("You approved").count()).toBe(0);
  expect((await gate.refusedCommit(id, "first")).code).toBe("APPROVAL_REQUIRED");
});

test("a Reject that is confirmed after another tab's Approve withdraws it", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  await gate.refusedApply(id);
  const [review, a, b] = await Promise.all([startReview(gate, { args: [id] }), openTab(), openTab()]);
  await Promise.all([a, b].map((tab) => tab.goto(review.link)));
  await button(a, "Reject…").click();
  await button(b, "Approve").click();
  await see(b, "You approved the APPLY");
  await button(a, "Reject").click();
  await see(b, "You rejected the APPLY");
  expect((await gate.refusedApply(id)).details.status).toBe("rejected");
});

test("an approval that ran out says so, and none is offered once HEAD has moved", async () => {
  const gate = await openGate(createRepo(), HUMAN, { approval_minutes: 0.01 });
  const id = await gate.submit();
  await gate.refusedApply(id);
  const page = await openReview(openTab, gate, id);
  await button(page, "Approve").click();
  await see(page, "the model did not repeat its call in time");

  await gate.refusedApply(id);
  await button(page, "Approve").waitFor();
  gate.repo.commit({ "other.txt": "x\n" });
  await see(page.getByLabel("APPLY request"), "It would be refused");
  expect(await button(page, "Approve").isDisabled()).toBe(true);
});

test("a page that lacks the server's configuration leaves no approval behind its own APPLY", async () => {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  await gate.refusedApply(id);
  const { PATCHGATE_CONFIG: _, ...env } = gate.env;
  const page = await openReview(openTab, { ...gate, env }, id);
  await button(page, "Approve").click();
  await see(page, "You approved the APPLY");
  await confirm(page, "Apply", "APPLY");
  await confirm(page, "Revert", "REVERT");
  await stateIs(page, "reverted");
  expect(await page.getByText("You approved").count()).toBe(0);
  expect((await gate.refusedApply(id)).code).toBe("APPROVAL_REQUIRED");
});

test("a host's dialog and the page race for one answer", async () => {
  const site = createSite(createRepo(), HUMAN);
  const replies: any[] = [];
  const host = await connect(site, "v1", { onDialog: (_form, signal) => replies.shift()(signal) });
  const id = await host.submit();
  const page = await openReview(openTab, site, id);

  // The page rejects first. The host's dialog is withdrawn, and its late approval counts for nothing.
  replies.push((signal) => once(signal, "abort").then(() => APPROVE));
  const refused = host.refusedApply(id);
  await page.getByLabel("APPLY request").waitFor();
  await reject(page, "Not yet.");
  expect((await refused).message).toContain("Not yet.");
  await see(page, "You rejected the APPLY");

  // The host approves first. The page's late Reject says that it came too late.
  replies.push(async () => {
    await button(page.getByLabel("APPLY request"), "Reject…").click();
    return APPROVE;
  });
  await host.apply(id);
  await button(page, "Reject").click();
  await see(page.getByRole("dialog"), "INVALID_STATE_TRANSITION");
  await page.keyboard.press("Escape");
  await stateIs(page, "applied");
});
