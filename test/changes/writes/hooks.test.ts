import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nodeProfile, openGate, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { expectNoLeftovers } from "../../support/victim.ts";

async function appliedWithHooks(hooks, policy: any = { commit_hooks: true }) {
  const repo = createRepo();
  for (const [name, script] of Object.entries<string>(hooks)) {
    repo.write({ [`.git/hooks/${name}`]: { text: `#!/bin/sh\n${script}\n`, executable: true } });
  }
  const gate = await openGate(repo, policy);
  const id = await gate.submit();
  await gate.apply(id);
  return { gate, repo, id };
}

test("no hook runs unless the workspace opts in", async () => {
  const names =
    "pre-commit prepare-commit-msg commit-msg post-commit post-checkout post-index-change reference-transaction";
  const hooks = Object.fromEntries(
    names.split(" ").map((name) => [name, 'touch "$(dirname "$0")/ran"; exit 1']),
  );
  const { gate, repo, id } = await appliedWithHooks(hooks, { validation: nodeProfile("") });
  await gate.validate(id);
  expect((await gate.commit(id)).hooks_ran).toBe(false);
  expect(existsSync(repo.path(".git/hooks/ran"))).toBe(false);
});

test("hooks see the candidate staged, and may amend the message", async () => {
  const { gate, repo, id } = await appliedWithHooks({
    "pre-commit": "git diff --cached --name-only -- '*.txt' > ../seen",
    "commit-msg": "printf '\\nChecked-by: hook\\n' >> \"$1\"",
    "post-commit": "git log -1 --format=%s >> ../seen",
  });
  expect((await gate.commit(id, "Subject")).hooks_ran).toBe(true);
  expect((await gate.commit(id, "Subject")).commit_sha).toBe(repo.head());
  expect(repo.git("log", "-1", "--format=%B")).toBe("Subject\n\nChecked-by: hook");
  expect(readFileSync(join(repo.outside, "seen"), "utf8")).toBe("f.txt\nSubject\n");
});

test.each([
  ["fails", { "pre-commit": "echo lint says no; exit 1" }, "lint says no", "a\nB\nc\n"],
  ["rejects the message", { "commit-msg": "exit 1" }, "commit-msg", "a\nB\nc\n"],
  ["empties the message", { "commit-msg": ': > "$1"' }, "emptied", "a\nB\nc\n"],
  ["stages another file", { "pre-commit": "echo x > extra; git add extra" }, "extra", "a\nB\nc\n"],
  ["reformats a file", { "pre-commit": "echo d >> f.txt" }, "f.txt", "a\nB\nc\nd\n"],
])("when a hook %s there is no commit, and the applied files stay", async (_what, hooks, named, content) => {
  const { gate, repo, id } = await appliedWithHooks(hooks);
  const head = repo.head();
  await expect(gate.commit(id)).rejects.toThrow(new RegExp(`COMMIT_FAILED.*${named}`));
  expect([repo.head(), repo.git("diff", "--cached"), repo.read("f.txt")]).toEqual([head, "", content]);
  expectNoLeftovers(repo);
});

test("SIGTERM during a hook lets the hook clean up, and leaves no lock", async () => {
  const hook =
    "trap 'sleep 0.2; touch ../cleaned; exit 1' INT; touch ../started; while :; do sleep 0.1; done";
  const { gate: site, repo, id } = await appliedWithHooks({ "pre-commit": hook });
  const gate = await site.connect();
  const committing = gate.commit(id);
  await until(() => existsSync(join(repo.outside, "started")));
  process.kill(gate.pid, "SIGTERM");
  await expect(committing).rejects.toThrow("Connection closed");
  expect([existsSync(join(repo.outside, "cleaned")), repo.git("status", "--porcelain")]).toEqual([
    true,
    " M f.txt",
  ]);
  expectNoLeftovers(repo);
});
