import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { createSite, nodeProfile, PROGRAM, toolCalls } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";

async function v2Client(site, options) {
  const client = new Client({ name: "test", version: "0" }, options);
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [PROGRAM, site.configFile], env: site.env }),
  );
  return toolCalls(client, site.repo);
}

test.each([
  ["SDK 1", (site) => site.connect()],
  ["SDK 2", (site) => v2Client(site, {})],
  [
    "SDK 2 on revision 2026-07-28",
    (site) => v2Client(site, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
  ],
])("a client of %s takes a commit's diff to that commit's tree", async (_name, connect) => {
  const repo = createRepo({ "f.txt": "a\nb\nc\n", "run.sh": { text: "echo 1\n", executable: true } });
  const base = repo.head();
  const wanted = repo.commit({ "f.txt": "a\nB\nc", "run.sh": "echo 2\n", "src/ünï code.ts": "export {};\n" });
  const diff = repo.raw("diff", base, wanted).toString();
  repo.git("reset", "--hard", base);
  repo.git("reflog", "expire", "--expire=now", "--all");
  const tree = repo.git("rev-parse", `${wanted}^{tree}`);
  repo.git("update-ref", "-d", "ORIG_HEAD");
  repo.git("prune");
  const validation = nodeProfile("assert.equal(fs.readFileSync('f.txt', 'utf8'), 'a\\nB\\nc')");
  const gate = await connect(createSite(repo, { validation }));
  const untouched = repo.fingerprint();

  const id = await gate.submit(diff);
  expect(await gate.validate(id)).toMatchObject({ status: "PASS", cleanup: "success", base_head: base });
  expect(await gate.result(id)).toMatchObject({
    state: "completed",
    source: "submitted",
    tree,
    validation: { status: "PASS" },
  });
  expect(repo.fingerprint()).toEqual(untouched);

  expect(await gate.apply(id)).toEqual({
    patch_task_id: id,
    change_id: expect.any(String),
    revision: 1,
    applied: true,
    changed_paths: ["f.txt", "run.sh", "src/ünï code.ts"],
  });
  expect(repo.git("diff", "--cached", "--name-only")).toBe("");

  const { commit_sha } = await gate.commit(id, "Subject\n\nBody");
  expect(repo.git("log", "-1", "--format=%H %T %P %an%n%B")).toBe(
    `${commit_sha} ${tree} ${base} Test\nSubject\n\nBody`,
  );
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.git("diff-files")).toBe("");
  repo.git("fsck", "--strict");
});
