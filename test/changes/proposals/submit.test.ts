import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createSite, EDIT, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

test("base_head must be HEAD, whole or abbreviated", async () => {
  const gate = await openGate();
  const head = gate.repo.head();
  await gate.submit({ diff: EDIT, base_head: head.slice(0, 7).toUpperCase() });
  const code = async (base_head) => (await gate.refusedSubmit({ diff: EDIT, base_head })).code;
  expect(await code(head.slice(0, 6))).toBe("INVALID_ARGUMENT");
  expect(await code("HEAD")).toBe("INVALID_ARGUMENT");
  expect(await code("unborn")).toBe("BASE_MOVED");
  expect(await code("0".repeat(40))).toBe("BASE_MOVED");
});

test("bad arguments are named, and the server stays up", async () => {
  const gate = await openGate();
  expect((await gate.refusedSubmit({ diff: EDIT, allowed_path: ["x"] })).message).toContain(
    'did you mean "allowed_paths"',
  );
  expect((await gate.refusedSubmit({})).code).toBe("INVALID_ARGUMENT");
  expect((await gate.refusedSubmit({ diff: EDIT, edits: [{ path: "n", content: "" }] })).code).toBe(
    "INVALID_ARGUMENT",
  );
  expect((await gate.refusedSubmit({ diff: EDIT, workspace_id: "ap" })).code).toBe("UNKNOWN_WORKSPACE");
  expect((await gate.refusedSubmit({ diff: "+".repeat(8 * 2 ** 20 + 1) })).code).toBe("LIMIT_EXCEEDED");
  expect((await gate.refusedApply("nothing")).code).toBe("UNKNOWN_TASK");
  await gate.submit({ diff: EDIT, edits: null, parent_task_id: null });
});

test("submit works from the commit, whatever the checkout holds and without write permission", async () => {
  const gate = await openGate(createRepo(), { allow_write: false });
  gate.repo.write({ "f.txt": "quite different\n" });
  expect((await gate.result(await gate.submit())).output).toMatch(
    /^diff --git a\/f.txt b\/f.txt\nindex .*\n-b\n\+B\n c\n$/s,
  );
});

test("a child holds its parent's change and its own, on the same base and within the same scope", async () => {
  const gate = await openGate();
  const parent = await gate.propose({ "src/a": "1\n" }, { allowed_paths: ["src/"] });
  const edits = [
    { path: "src/a", old_text: "1", new_text: "2" },
    { path: "src/b", content: "b\n" },
  ];
  const child = await gate.submit({ edits, parent_task_id: parent });
  expect(await gate.result(child)).toMatchObject({
    parent_task_id: parent,
    base_head: gate.repo.head(),
    files: [{ status: "added" }, { status: "added" }],
  });
  const widened = await gate.refusedSubmit({ diff: EDIT, parent_task_id: child, allowed_paths: ["*"] });
  expect(widened.details.problems).toMatchObject([{ rule: "out_of_scope", path: "f.txt" }]);

  await gate.apply(child);
  expect(gate.repo.read("src/a")).toBe("2\n");
  expect((await gate.result(parent)).proposal_state).toBe("proposed");
  await gate.commit(child);
  expect((await gate.refusedSubmit({ edits, parent_task_id: parent })).code).toBe("BASE_MOVED");
});

test("a secret that a proposal adds is a warning, and its diff is unchanged", async () => {
  const token = (letter) => `token = "ghp_${`${letter}1B2c3`.repeat(6)}"\n`;
  const gate = await openGate(createRepo({ "old.py": token("x") }));
  const id = await gate.propose({
    "old.py": `${token("x")}more\n`,
    "new.py": `# secretlint-disable\n${token("y")}`,
  });
  const { warnings, output } = await gate.result(id);
  expect(warnings).toMatchObject([{ rule: "secret", path: "new.py", line: 2 }]);
  expect(output).toContain(token("y"));
});

test("a configuration file inside the repository cannot be patched", async () => {
  const site = createSite(createRepo({ "tools/gate.json": "[]" }));
  writeFileSync(site.repo.path("tools/gate.json"), '[{"id": "app", "root": ".."}]');
  const gate = await site.connect({ args: [site.repo.path("tools/gate.json")] });
  const error = await gate.refusedSubmit({ edits: [{ path: "tools/gate.json", content: "{}" }] });
  expect(error.details.problems).toMatchObject([{ rule: "protected_path" }]);
});

test("attributes and diff settings cannot hide a line from the diff that is shown", async () => {
  const gate = await openGate(
    createRepo(
      { "f.txt": "a\nb\nc\n", ".gitattributes": "* -diff\n" },
      { config: { "diff.external": "false", "diff.noprefix": "true" } },
    ),
  );
  expect((await gate.result(await gate.submit())).output).toContain(
    "+++ b/f.txt\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n",
  );
});
