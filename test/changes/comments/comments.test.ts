import { expect, test } from "vitest";
import { insertLongComment } from "../../../src/changes/comments/comments.ts";
import { createRepo } from "../../support/repo.ts";
import { numbered, openBoth } from "../approvals/support.ts";

const CHANGE = { 5: "five\n", 15: "fifteen\n", 25: "twenty-five\n" };

async function proposed() {
  const gate = openBoth(createRepo({ "f.txt": numbered(30) }));
  const id = await gate.propose({ "f.txt": numbered(30, CHANGE), "g.txt": "g" });
  const comment = (body, place = {}) => gate.page.send("add_comment", { patch_task_id: id, body, ...place });
  const places = async (task) =>
    Object.fromEntries(
      (await gate.page.read("task", task)).comments.map(({ body, state, changed_since, line, end_line }) => [
        body,
        [state, changed_since && "changed", line, end_line].filter(Boolean).join(" "),
      ]),
    );
  return { ...gate, id, comment, places };
}

test("the model gets the open comments, in the task's result and in the snapshot", async () => {
  const { id, comment, page, result, call } = await proposed();
  const open = [
    { body: "Range", path: "f.txt", line: 4, end_line: 6 },
    { body: "Removed", path: "f.txt", line: 5, side: "old" },
    { body: "Unterminated", path: "g.txt", line: 1 },
    { body: "Whole" },
  ];
  for (const { body, ...place } of open) await comment(body, place);
  await page.send("resolve_comment", { comment_id: (await comment("Resolved")).id, resolved: true });
  await page.send("delete_comment", { comment_id: (await comment("Deleted")).id });

  expect((await result(id)).comments).toEqual(open);
  expect((await call("workspace_snapshot", { workspace_id: "app" })).open_proposals[0].comments).toEqual(
    open,
  );
  expect((await page.read("inbox")).tasks).toMatchObject([{ comment_count: 4, rejected: false }]);
  expect((await page.read("task", id)).comments).toHaveLength(5);
});

test("a comment with no true place is refused", async () => {
  const { id, comment, page } = await proposed();
  const refusals = {
    "is empty": [" "],
    "limit is 4000": ["x".repeat(4001)],
    "no file": ["x", { line: 1 }],
    "no first line": ["x", { path: "f.txt", end_line: 2 }],
    "does not change": ["x", { path: "../f.txt" }],
    backwards: ["x", { path: "f.txt", line: 3, end_line: 2 }],
    "30 lines after": ["x", { path: "f.txt", line: 31 }],
    "0 lines before": ["x", { path: "g.txt", line: 1, side: "old" }],
  };
  for (const [message, [body, place]] of Object.entries(refusals))
    expect((await comment(body, place)).error.message).toContain(message);
  await page.send("control_task", { task_id: id, action: "discard" });
  expect((await comment("Late")).error.code).toBe("INVALID_STATE_TRANSITION");
  expect((await page.read("task", id)).comments).toEqual([]);
});

test("comments follow their lines through a rebase, and stay open through a revision that changes them", async () => {
  const gate = await proposed();
  const { id, comment, page, places, repo, result } = gate;
  await comment("Rewrite", { path: "f.txt", line: 5 });
  await comment("Remove", { path: "f.txt", line: 15 });
  await comment("Missed", { path: "f.txt", line: 24, end_line: 26 });
  await comment("File", { path: "g.txt" });
  await comment("Whole");
  const top = { 1: "new\nnew\n1\n" };
  repo.commit({ "f.txt": numbered(30, top) });
  const rebased = (await page.send("rebase_controlled_patch", { patch_task_id: id })).task_id;
  expect(await places(rebased)).toEqual({
    Rewrite: "open 7",
    Remove: "open 17",
    Missed: "open 26 28",
    File: "open",
    Whole: "open",
  });

  const text = numbered(30, { ...CHANGE, ...top, 5: "V\nV\nV\n", 15: "" });
  const revision = await gate.propose({ "f.txt": text }, { parent_task_id: rebased });
  expect(await places(revision)).toEqual({
    Rewrite: "open changed 7 9",
    Remove: "open changed",
    Missed: "open 27 29",
    File: "open",
    Whole: "open",
  });
  expect((await result(revision)).comments).toHaveLength(5);
});

test("comments that do not fit a result are counted, and come in pages", async () => {
  const { id, db, result } = await proposed();
  for (let count = 0; count < 8; count++) insertLongComment(db, id, "cli", `${count}`.repeat(4000));
  expect(await result(id)).toMatchObject({ comments_omitted: 7, output: expect.stringContaining("+five") });
  const first = await result(id, { view: "comments" });
  const rest = await result(id, { view: "comments", offset: first.next_offset });
  expect([...first.comments, ...rest.comments].map(({ body }) => body[0]).join("")).toBe("01234567");
});
