import { expect, test } from "vitest";
import { createRepo } from "../support/repo.ts";
import { openReader } from "./support.ts";

const validation = { validation: [{ name: "test", argv: ["npm", "test"] }] };

test("one call has all that work starts from", async () => {
  const repo = createRepo({
    "docs/agents.txt": "Use tabs.\n",
    "AGENTS.md": { symlink: "docs/agents.txt" },
    "CLAUDE.md": "Use tabs.\n",
    "src/deep/AGENTS.md": "Deep.\n",
    "src/a.ts": "a\n",
  });
  const reader = openReader(repo, { validation });
  const id = await reader.propose({ "src/a.ts": "b\n" });
  expect(await reader.snapshot()).toMatchObject({
    head: repo.head(),
    branch: repo.git("branch", "--show-current"),
    allow_write: true,
    status: { clean: true, changes: [] },
    tree: ["AGENTS.md", "CLAUDE.md", "docs/", "docs/agents.txt", "src/", "src/a.ts", "src/deep/"],
    instructions: [{ path: "docs/agents.txt", text: "Use tabs.\n" }],
    other_instructions: ["src/deep/AGENTS.md"],
    recent_commits: [{ subject: "Start" }],
    profile: { source: "owner", validation: ["npm test"] },
    open_proposals: [{ task_id: id }],
    running_tasks: [],
  });
});

test("a crowded repository still fits, with every top-level name", async () => {
  const crowd = (folder) =>
    Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`${folder}file-${index}.txt`, ""]));
  const repo = createRepo({
    ...crowd("assets/"),
    "zlib/z.c": "",
    "AGENTS.md": "A rule.\n".repeat(9000),
    "GEMINI.md": "Short.\n",
  });
  repo.write(crowd("assets/new-"));
  const snapshot = await openReader(repo).snapshot();
  expect(snapshot.tree).toEqual(expect.arrayContaining(["zlib/", "zlib/z.c"]));
  expect(snapshot).toMatchObject({
    cut_by: "result_size",
    tree_omitted: expect.any(Number),
    status: { changes_omitted: expect.any(Number) },
    instructions: [{ next_line: expect.any(Number) }, { text: "Short.\n" }],
  });
});
