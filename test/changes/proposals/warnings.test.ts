import { expect, test } from "vitest";
import { describeApproval } from "../../../src/changes/approvals/summary.ts";
import { pendingApprovals } from "../../../src/base/db/approvals.ts";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

const FILES = { "g.js": "one\ntwo\nthree\nfour\nfive\nsix\nseven\n", "a.json": "[]\n" };
const fenced = (word) => `\`\`\`diff\n--- a/g.js\n+++ b/g.js\n@@\n-${word}\n+${word}!\n\`\`\`\n`;

test.each([
  ["stand_in", { edits: [{ path: "g.js", content: "one\n// ... rest of the file unchanged ...\n" }] }],
  ["draft", { diff: `${fenced("two")}Wait, that is wrong.\n${fenced("six")}` }],
  ["invalid_json", { edits: [{ path: "a.json", content: "[,\n" }] }],
  ["emptied", { edits: [{ path: "g.js", old_text: "", new_text: "", content: "" }] }],
  ["emptied", { diff: "*** Begin Patch\n*** Delete File: g.js\n*** Add File: g.js\n*** End Patch\n" }],
])(
  "%s is refused, and if verbatim is named at submit, in the audit and in the approval: %#",
  async (rule, change) => {
    const gate = await openGate(createRepo(FILES), { approval: "human" });
    const { code, details, next } = await gate.refusedSubmit(change);
    expect([code, details.problems]).toMatchObject(["PATCH_REJECTED", [{ rule }]]);
    const id = await gate.submit({ ...change, ...next[0].arguments });
    const { warnings } = await gate.result(id);
    expect(warnings).toMatchObject([{ rule }]);
    const { findings } = await gate.call("audit_task", { task_id: id });
    expect(findings).toContainEqual(expect.objectContaining({ rule, path: warnings[0].path }));
    await gate.refusedApply(id);
    const context = { db: gate.db, config: gate.engine().config().config };
    expect(describeApproval(context, pendingApprovals(gate.db)[0])).toContain(
      `Warning: ${warnings[0].message}`,
    );
  },
);

test("what a parent holds verbatim does not refuse its child, and a diff may spell out the emptying of a file", async () => {
  const gate = await openGate(createRepo(FILES));
  const parent_task_id = await gate.propose({ "a.json": "[,\n" }, { verbatim: true });
  const edits = [{ path: "g.js", old_text: FILES["g.js"], new_text: "" }];
  const { warnings } = await gate.result(await gate.submit({ edits, parent_task_id }));
  expect(warnings).toMatchObject([{ rule: "invalid_json" }, { rule: "emptied" }]);
});

test("an empty new file is no loss", async () => {
  const gate = await openGate(createRepo(FILES));
  expect((await gate.result(await gate.propose({ "__init__.py": "" }))).warnings ?? []).toEqual([]);
});
