import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo, repoAt } from "../../support/repo.ts";

const FILES = { "f.txt": "a\nb\nc\n", "in/x": "x\n", "out/y": "y\n" };

function after(...commands) {
  return () => {
    const repo = createRepo(FILES);
    for (const command of commands) repo.git(...command.split(" "));
    return repo;
  };
}

function clone(...options) {
  return () => {
    const origin = createRepo(FILES, { config: { "uploadpack.allowFilter": "true" } });
    origin.commit({ later: "1\n" });
    origin.git("clone", "--quiet", "--template=", ...options, pathToFileURL(origin.root).href, "../clone");
    return repoAt(join(origin.outside, "clone"));
  };
}

const KINDS = {
  "a linked worktree": () => repoAt(join(after("worktree add -b side ../linked")().outside, "linked")),
  "a detached HEAD": after("switch --detach"),
  "a shallow clone": clone("--depth=1"),
  "a partial clone": clone("--filter=blob:none"),
  "a sparse checkout with a sparse index": after("sparse-checkout set --sparse-index in"),
  "a split index": after("config core.splitIndex true", "update-index --split-index"),
  "a SHA-256 repository": () => createRepo(FILES, { init: ["--object-format=sha256"] }),
  "an unborn repository": () => createRepo(null),
};

test.each(Object.keys(KINDS))("the whole flow works in %s", async (kind) => {
  const repo = KINDS[kind]();
  const gate = await openGate(repo, { require_pass: true, validation: nodeProfile("fs.statSync('in/new')") });
  const parent = repo.git("rev-list", "-1", "--ignore-missing", "HEAD");
  const branch = repo.git("branch", "--show-current");
  const untouched = repo.fingerprint();

  const id = await gate.propose({ "f.txt": "changed\n", "in/new": "new\n" });
  expect(await gate.validate(id)).toMatchObject({ status: "PASS", base_head: parent || null });
  expect(repo.fingerprint()).toEqual(untouched);
  await gate.apply(id);
  const { commit_sha } = await gate.commit(id);

  expect(repo.git("log", "-1", "--format=%H %T %P")).toBe(
    `${commit_sha} ${(await gate.result(id)).tree} ${parent}`.trim(),
  );
  expect([repo.git("branch", "--show-current"), repo.git("status", "--porcelain")]).toEqual([branch, ""]);
  expect(existsSync(repo.path("out/y"))).toBe("out/y" in untouched);
  repo.git("fsck");
});

test("a file outside a sparse checkout appears with APPLY, and goes again with REVERT", async () => {
  const repo = after("sparse-checkout set in")();
  const gate = await openGate(repo);
  const id = await gate.propose({ "out/y": "Y\n" });
  await gate.apply(id);
  expect(repo.read("out/y")).toBe("Y\n");
  await gate.revert(id);
  expect(existsSync(repo.path("out"))).toBe(false);
  await gate.apply(id);
  await gate.commit(id);
  expect([repo.git("show", "HEAD:out/y"), repo.git("status", "--porcelain")]).toEqual(["Y", ""]);
});

test("a root that is no git top level is refused by name", async () => {
  const repo = createRepo(FILES);
  const gate = await openGate(repo, { root: repo.path("in") });
  const error = await gate.refusedSubmit({ edits: [{ path: "n", content: "" }] });
  expect(error).toMatchObject({
    code: "WORKSPACE_PRECONDITION_FAILED",
    message: expect.stringContaining(`inside ${repo.root}`),
  });
});

test("git's variables in the server's environment do not redirect it", async () => {
  const other = createRepo({ unrelated: "" });
  const untouched = other.fingerprint();
  const env = {
    GIT_DIR: other.path(".git"),
    GIT_WORK_TREE: other.root,
    GIT_INDEX_FILE: other.path(".git/index"),
  };
  const gate = await (await openGate()).connect({ env });
  const id = await gate.submit();
  await gate.apply(id);
  expect((await gate.commit(id)).commit_sha).toBe(gate.repo.head());
  expect(other.fingerprint()).toEqual(untouched);
});
