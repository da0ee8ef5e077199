import { expect, test } from "vitest";
import { openBoth } from "../approvals/support.ts";
import { EDIT } from "../../support/gate.ts";

const committing = (id) => ({ patch_task_id: id, confirmation: "COMMIT" });

test("a title passes to revisions and rebases, and is the default commit message", async () => {
  const gate = openBoth();
  const first = await gate.submit({ diff: EDIT, title: " Raise b " });
  const child = await gate.propose({ "g.txt": "g\n" }, { parent_task_id: first });
  gate.repo.commit({ "other.txt": "x\n" });
  const { task_id } = await gate.page.send("rebase_controlled_patch", { patch_task_id: child });
  expect(await gate.page.read("task", task_id)).toMatchObject({
    title: "Raise b",
    proposal: { default_message: "Raise b" },
  });
  await gate.apply(task_id);
  await gate.call("commit_controlled_patch", committing(task_id));
  expect(gate.repo.git("log", "-1", "--format=%B")).toBe("Raise b");

  const next = await gate.propose({ "h.txt": "h\n" }, { parent_task_id: task_id });
  expect((await gate.result(next)).title).toBe("h.txt");
  expect((await gate.refusal("commit_controlled_patch", committing(next))).message).toContain("no title");
});

test("a mail's subject is the title unless one is given, and a title is one short line", async () => {
  const gate = openBoth();
  const diff = `From ${"a".repeat(40)} Mon Sep 17 00:00:00 2001\nSubject: [PATCH] By mail\n\n---\n f.txt | 2 +-\n\n${EDIT}`;
  const messageOf = async (title) =>
    (await gate.page.read("task", await gate.submit({ diff, title }))).proposal.default_message;
  expect([await messageOf(""), await messageOf("Given")]).toEqual(["By mail", "Given"]);
  expect((await gate.refusedSubmit({ diff, title: "a\nb" })).code).toBe("INVALID_ARGUMENT");
  expect((await gate.refusedSubmit({ diff, title: "a".repeat(201) })).code).toBe("LIMIT_EXCEEDED");
});
