import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { identify } from "../../../src/base/process/identity.ts";
import { openGate } from "../../support/gate.ts";
import { createRepo, writeFiles } from "../../support/repo.ts";
import { expectNoLeftovers } from "../../support/victim.ts";
import { committing } from "./support.ts";

async function applied(config, policy = {}) {
  const gate = await openGate(createRepo(), policy);
  for (const [key, value] of Object.entries(config(gate.home))) gate.repo.git("config", key, value);
  const id = await gate.submit();
  await gate.apply(id);
  return { gate, id };
}

async function failedCommit(gate, id) {
  const head = gate.repo.head();
  const { error } = await gate.attempt("commit_controlled_patch", {
    patch_task_id: id,
    message: "m",
    confirmation: "COMMIT",
  });
  expect(error.code).toBe("COMMIT_FAILED");
  expect([gate.repo.head(), gate.repo.git("status", "--porcelain")]).toEqual([head, " M f.txt"]);
  expectNoLeftovers(gate.repo);
  return error;
}

test("the commit is signed with the user's key", async () => {
  const { gate, id } = await applied((home) => {
    const key = join(home, "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    writeFileSync(`${key}.signers`, `test@example.invalid ${readFileSync(`${key}.pub`, "utf8")}`);
    return {
      "commit.gpgsign": "yes",
      "gpg.format": "ssh",
      "user.signingkey": key,
      "gpg.ssh.allowedSignersFile": `${key}.signers`,
    };
  });
  expect((await gate.commit(id)).signed).toBe(true);
  expect(gate.repo.git("log", "-1", "--format=%G?")).toBe("G");
  await gate.call(...committing(await gate.propose({ other: "" }), { branch: "side" }));
  expect(gate.repo.git("log", "-1", "--format=%G?", "side")).toBe("G");
});

test("when signing fails there is no unsigned commit, and COMMIT can be repeated", async () => {
  const { gate, id } = await applied(() => ({ "commit.gpgsign": "true", "gpg.program": "false" }));
  expect((await failedCommit(gate, id)).message).toContain("sign");
  gate.repo.git("config", "commit.gpgsign", "false");
  expect(await gate.commit(id)).toMatchObject({ signed: false, commit_sha: gate.repo.head() });
});

test("a signing program that hangs is ended at the deadline", async () => {
  const { gate, id } = await applied(
    (home) => {
      writeFiles(home, {
        gpg: { text: `#!/bin/sh\necho $$ > '${home}/pid'\nexec sleep 600\n`, executable: true },
      });
      return { "commit.gpgsign": "true", "gpg.program": join(home, "gpg") };
    },
    { write_timeout_seconds: 3 },
  );
  expect((await failedCommit(gate, id)).message).toContain("more than 3 s");
  expect(identify(Number(readFileSync(join(gate.home, "pid"), "utf8")))).toBeUndefined();
});

test("a missing identity is named", async () => {
  const { gate, id } = await applied(() => ({ "user.name": "" }));
  expect((await failedCommit(gate, id)).hint).toContain("user.name");
});
