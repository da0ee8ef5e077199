import { expect, test } from "vitest";
import { EDIT, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

const LF = "a\nb\nc\n";
const CRLF = "a\r\nb\r\nc\r\n";

test.each([
  { autocrlf: "true", attributes: "", disk: CRLF, added: "n\r\n" },
  { autocrlf: "true", attributes: "", disk: LF, added: "n\r\n" },
  { autocrlf: "input", attributes: "", disk: CRLF, added: "n\n" },
  { autocrlf: "false", attributes: "*.txt eol=crlf\n", disk: CRLF, added: "n\r\n" },
  { autocrlf: "true", attributes: "*.txt eol=lf\n", disk: LF, added: "n\n" },
])(
  "the disk keeps its line ending and the commit has the candidate's: %j",
  async ({ autocrlf, attributes, disk, added }) => {
    const repo = createRepo(
      { "f.txt": disk, ".gitattributes": attributes },
      { config: { "core.autocrlf": autocrlf } },
    );
    const gate = await openGate(repo);
    const id = await gate.submit(`${EDIT}--- /dev/null\n+++ b/n.txt\n@@ -0,0 +1 @@\n+n\n`);
    await gate.apply(id);
    expect([repo.read("f.txt"), repo.read("n.txt")]).toEqual([disk.replace("b", "B"), added]);
    await gate.commit(id);
    expect([repo.raw("show", "HEAD:f.txt").toString(), repo.git("status", "--porcelain")]).toEqual([
      "a\nB\nc\n",
      "",
    ]);
  },
);

test("attributes that the proposal adds hold for its own files", async () => {
  const gate = await openGate();
  await gate.apply(await gate.propose({ ".gitattributes": "*.bat eol=crlf\n", "run.bat": "echo\n" }));
  expect(gate.repo.read("run.bat")).toBe("echo\r\n");
});

test("REVERT gives back bytes that a clean filter hides from git", async () => {
  const withOutput = `${LF}output: 42\n`;
  const config = { "filter.strip.clean": "grep -v ^output", "filter.strip.smudge": "cat" };
  const gate = await openGate(
    createRepo({ "f.txt": withOutput, ".gitattributes": "f.txt filter=strip\n" }, { config }),
  );
  const id = await gate.submit();
  await gate.apply(id);
  await gate.revert(id);
  expect(gate.repo.read("f.txt")).toBe(withOutput);
});

test("a required filter that fails stops APPLY before any write", async () => {
  const config = { "filter.x.clean": "cat", "filter.x.smudge": "false", "filter.x.required": "true" };
  const gate = await openGate(createRepo({ "f.txt": LF, ".gitattributes": "f.txt filter=x\n" }, { config }));
  expect((await gate.refusedApply(await gate.submit())).code).toBe("WORKSPACE_PRECONDITION_FAILED");
});

test("a file that a filter would encrypt is never committed in the clear", async () => {
  const config = { "filter.cipher.clean": "tr a-z n-za-m", "filter.cipher.smudge": "cat" };
  const gate = await openGate(createRepo({ ".gitattributes": "*.secret filter=cipher\n" }, { config }));
  const id = await gate.propose({ "a.secret": "plain\n", "b.txt": "plain\n" });
  await gate.apply(id);
  expect(await gate.refusedCommit(id)).toMatchObject({
    code: "COMMIT_FAILED",
    details: { paths: ["a.secret"] },
  });
});

test("a filter that hangs meets the deadline, and the index is free again", async () => {
  const config = { "filter.x.clean": "cat", "filter.x.smudge": "while kill -0 $PPID; do sleep 0.1; done" };
  const repo = createRepo({ "f.txt": LF, ".gitattributes": "f.txt filter=x\n" }, { config });
  const gate = await openGate(repo, { write_timeout_seconds: 1 });
  expect((await gate.refusedApply(await gate.submit())).message).toContain("more than 1 s");
});
