import { expect, test } from "vitest";
import { findTask, insertTask } from "../../../src/base/db/tasks.ts";
import { numbered, openBoth } from "../approvals/support.ts";
import { createRepo } from "../../support/repo.ts";

const HUNKS = [{ 1: "top\r\n1\n" }, { 12: "", 13: "" }, { 30: "no newline" }];
const withHunks = (...kept) =>
  numbered(30, Object.assign({ 20: "caf\xe9\n" }, ...kept.map((hunk) => HUNKS[hunk])));

async function proposed(policy = {}) {
  const file = { text: withHunks(), encoding: "latin1", executable: true };
  const gate = openBoth(createRepo({ "f.txt": file }), policy);
  const edits = [
    { path: "f.txt", old_text: "1\n2\n3\n", new_text: "top\r\n1\n2\n3\n" },
    { path: "f.txt", old_text: "12\n13\n", new_text: "" },
    { path: "f.txt", old_text: "30\n", new_text: "no newline" },
    { path: "new.txt", content: "new\n" },
  ];
  const id = await gate.submit({ edits, title: "Three things" });
  return { ...gate, id, keep: (...without) => gate.page.send("keep_part", { patch_task_id: id, without }) };
}

test("the kept hunks are exact to the byte, and the part replaces the whole", async () => {
  const { id, keep, page, apply, revert, repo } = await proposed();
  const onDisk = () =>
    repo.raw("cat-file", "blob", repo.git("hash-object", "-w", "f.txt")).toString("latin1");
  await apply(id);
  const whole = onDisk();
  const part = await keep({ path: "f.txt", hunks: [1] }, { path: "new.txt" });
  expect((await keep({ path: "new.txt", hunks: [0] }, { path: "f.txt", hunks: [1] })).task_id).toBe(
    part.task_id,
  );
  await apply(part.task_id);
  expect(onDisk()).toBe(whole.replace("11\n14\n", "11\n12\n13\n14\n"));
  expect(repo.git("status", "--porcelain")).toBe(" M f.txt");
  expect((await page.read("task", part.task_id)).title).toBe("Three things");
  await revert(part.task_id);

  await apply((await keep({ path: "f.txt", hunks: [0, 2] })).task_id);
  expect(onDisk()).toBe(withHunks(1));
});

test("a part has no approval of the whole's, and answers no comment on the whole", async () => {
  const { id, keep, page, refusedApply, result, db } = await proposed({ approval: "human" });
  await page.approve((await refusedApply(id)).details.request_id);
  await page.send("add_comment", { patch_task_id: id, body: "Add a test" });
  const { task_id } = await keep({ path: "f.txt" });
  expect(await result(task_id)).toMatchObject({
    files: [{ path: "new.txt" }],
    comments: [{ body: "Add a test" }],
  });
  expect((await result(id)).superseded_by).toBe(task_id);
  // A command that ran on the whole since then is no successor, and hides none.
  const { root } = findTask(db, id);
  insertTask(db, {
    id: "command",
    root,
    kind: "job",
    state: "completed",
    title: "",
    parent_id: id,
    data: {},
  });
  expect((await refusedApply(id)).details.successor).toBe(task_id);
  for (const either of [id, task_id]) expect((await refusedApply(either)).details.status).toBe("pending");
});

test("a choice that names no part, or leaves none, is refused", async () => {
  const { keep, call } = await proposed();
  expect((await keep({ path: "g.txt" })).error.message).toContain("does not change");
  expect((await keep({ path: "f.txt", hunks: [3] })).error.message).toContain("has 3 hunks");
  expect((await keep({ path: "f.txt", hunks: [0, 1, 2] }, { path: "new.txt" })).error.hint).toContain(
    "Use Discard",
  );
  expect((await keep()).error.code).toBe("INVALID_ARGUMENT");
  expect((await call("list_tasks")).tasks).toHaveLength(1);
});
