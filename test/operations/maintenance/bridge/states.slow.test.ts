import { expect, test } from "vitest";
import { EDIT } from "../../../support/gate.ts";
import { createRepo } from "../../../support/repo.ts";
import { adding, bridgeSite } from "./support.ts";

const APPLIED = { "f.txt": "a\nB\nc\n", "new.txt": "new\n" };
const output = EDIT + adding("new.txt");

const SINCE = {
  "the files hold it": (repo) => repo.write(APPLIED),
  "the files are the base's": () => {},
  "half of it is there": (repo) => repo.write({ "new.txt": "new\n" }),
  "it was committed and changed again": (repo) => {
    const commit = repo.commit(APPLIED);
    repo.commit({ "f.txt": "later\n" });
    return commit;
  },
  "it was committed on another branch": (repo) => {
    repo.git("switch", "--quiet", "--create", "side");
    repo.commit({ "f.txt": "draft\n" });
    const commit = repo.commit(APPLIED);
    repo.git("switch", "--quiet", "main");
    return commit;
  },
};

test.each([
  ["the files hold it", ["applied", "applied", "applied"]],
  ["the files are the base's", ["reverted", "proposed", "proposed"]],
  ["half of it is there", ["applied", "proposed", "proposed"]],
  ["it was committed and changed again", ["committed", "committed", "committed"]],
  ["it was committed on another branch", ["committed", "committed", "committed"]],
])("when %s, applied, applying and recovery_conflict become %j", async (since, expected) => {
  const site = bridgeSite();
  const records = ["applied", "applying", "recovery_conflict"].map((state) =>
    site.proposal({ state, output }),
  );
  site.sidecar("proposals", records);
  const commit = SINCE[since](site.repo);
  const before = site.repo.fingerprint();

  const { states, stderr } = await site.start();
  expect(records.map(({ task_id }) => states[task_id])).toEqual(expected);
  expect(stderr.includes("differ from its base: new.txt")).toBe(since === "half of it is there");
  expect(JSON.parse((await site.cli(["show", records[0].task_id, "--json"])).stdout).commit_sha).toBe(commit);
  expect(site.repo.fingerprint()).toEqual(before);
});

test("an applied proposal can be reverted to the checkout's own line endings, applied again and committed", async () => {
  const repo = createRepo({ "f.txt": "a\r\nb\r\nc\r\n" }, { config: { "core.autocrlf": "true" } });
  const site = bridgeSite(repo);
  const record = site.proposal({ state: "applied", output });
  site.sidecar("proposals", [record]);
  repo.write({ "f.txt": "a\r\nB\r\nc\r\n", "new.txt": "new\r\n" });

  const gate = await site.connect();
  await gate.revert(record.task_id);
  expect([repo.read("f.txt"), repo.git("status", "--short")]).toEqual(["a\r\nb\r\nc\r\n", ""]);
  await gate.apply(record.task_id);
  await gate.commit(record.task_id);
  expect(repo.git("show", "HEAD:f.txt")).toBe("a\nB\nc");
});
