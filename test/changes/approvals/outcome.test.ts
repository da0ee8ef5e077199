import { expect, test } from "vitest";
import { watch } from "../../../src/web/review/watch.ts";
import { hintForPage, spellForPage } from "../../../src/web/review/wording.ts";
import { until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { openBoth } from "./support.ts";

async function asked() {
  const gate = openBoth(createRepo(), { approval: "human" });
  const id = await gate.propose({ "f.txt": "a\nB\nc\n" }, { title: "Émile shouts [loudly]" });
  const { request_id } = (await gate.refusedApply(id)).details;
  return { ...gate, id, request_id, request: () => gate.page.read("request", request_id) };
}

test("a request has the refusal that its write would get, and then its last attempt", async () => {
  const { page, repo, id, request_id, request, refusedApply, apply } = await asked();
  repo.write({ "f.txt": "mine\n" });
  const refusal = await refusedApply(id);
  expect((await request()).obstacle).toMatchObject({ code: "WORKTREE_DIRTY", message: refusal.message });
  expect((await page.approve(request_id)).error.message).toBe(refusal.message);

  repo.git("checkout", "f.txt");
  await page.approve(request_id);
  expect(await request()).not.toHaveProperty("failed_attempt");
  repo.write({ "f.txt": "mine\n" });
  await refusedApply(id);
  repo.git("checkout", "f.txt");
  expect(await request()).toMatchObject({
    status: "approved",
    failed_attempt: { error: { message: refusal.message } },
  });
  expect((await page.read("inbox")).tasks).toMatchObject([{ approved: "APPLY", attempt_failed: true }]);
  await apply(id);
  expect(await request()).not.toHaveProperty("failed_attempt");
});

test("of two approved proposals that collide, the second says so", async () => {
  const gate = await asked();
  const { page, id, request_id, refusedApply, apply } = gate;
  const other = await gate.propose({ "f.txt": "a\nb\nC\n" });
  const second = (await refusedApply(other)).details.request_id;
  for (const request of [request_id, second]) await page.approve(request);
  await apply(id);
  expect((await page.read("request", second)).obstacle.message).toContain("f.txt");
});

test("a withdrawn approval is no rejection, and a long rejection is kept whole", async () => {
  const { page, id, request_id, refusedApply } = await asked();
  await page.approve(request_id);
  expect(await page.send("withdraw_approval", { request_id })).toMatchObject({
    status: "pending",
    withdrawn: true,
  });
  expect(await page.read("task", id)).not.toHaveProperty("answer");
  expect((await refusedApply(id)).message).toContain("withdrew their approval");

  const reason = `${"Too loud. 🔊 ".repeat(500)}The end.`;
  await page.reject(request_id, reason);
  expect((await page.read("task", id)).comments.map(({ body }) => body).join("")).toBe(reason);
});

test("a model that waits on APPLY is told of a commit to a branch, and asks nothing new", async () => {
  const { page, id, request, attempt } = await asked();
  const waiting = attempt("apply_controlled_patch", {
    patch_task_id: id,
    confirmation: "APPLY",
    wait_seconds: 40,
  });
  await until(async () => (await request()).awaited);
  const { commit_sha } = await page.write("commit", id, { branch: "loud" });
  expect((await waiting).error.details).toMatchObject({ branch: "loud", commit_sha });
  expect(await page.statuses(id)).toEqual(["overtaken"]);
});

test("the search takes words in any case and order, and the page gets no schema's or model's words", async () => {
  const { page, id } = await asked();
  const finds = async (query) => (await page.read("inbox", query)).tasks.length;
  await page.send("control_task", { task_id: id, action: "discard" });
  for (const query of ["émile", "E\u0301MILE", ` ${id.slice(0, 8)}`, "shouts  émile f.txt", "[loudly]"])
    expect(await finds(query), query).toBe(1);
  for (const query of ["émile whispers", "*", "sh?uts", "[a-z]"]) expect(await finds(query), query).toBe(0);

  expect((await page.write("commit", id, { branch: "" })).error.message).toBe("The branch is empty.");
  const hint = "The owner can stash the owner's lines. Name the file in uncommitted_paths.";
  expect(hintForPage({ hint })).toBe("You can stash your lines.");
  const run = { detail: "The owner can allow it.", diagnosis: { message: "Or the owner can pin it." } };
  expect(JSON.parse(spellForPage({ run, title: "Tell the owner" }))).toEqual({
    run: { detail: "You can allow it.", diagnosis: { message: "Or you can pin it." } },
    title: "Tell the owner",
  });
});

test("a long poll is silent until what it watches changes", async () => {
  const { page, id, request_id } = await asked();
  const watched = [
    { name: "inbox", argument: "" },
    { name: "task", argument: id },
  ];
  const poll = (reads, isWanted = () => true) => watch(page.engine, "review page", reads, isWanted);
  const first = await poll(watched);
  const known = watched.map((read, index) => ({ ...read, version: first[index]!.version }));
  let rounds = 0;
  expect(await poll(known, () => ++rounds < 2)).toEqual([null, null]);
  const waiting = poll(known);
  await page.approve(request_id);
  expect(JSON.stringify(await waiting)).toContain("approved");
});
