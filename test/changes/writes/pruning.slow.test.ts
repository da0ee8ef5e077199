import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../support/repo.ts";
import { interleave } from "../../support/victim.ts";
import { committing, openWork } from "./support.ts";

async function applied(policy = {}) {
  const work = await openWork(policy);
  const { task_id, tree } = await work.submit({ f: "new\n", "dir/added": "new\n" });
  await work.gate.apply(task_id);
  const expectWhole = () => {
    expect([work.repo.git("rev-parse", "HEAD^{tree}"), work.status()]).toEqual([tree, ""]);
    work.repo.git("fsck", "--strict");
  };
  return { ...work, id: task_id, expectWhole };
}

test.each([false, true])(
  "a gc while the signer waits costs the commit nothing (hooks: %s)",
  async (commit_hooks) => {
    const { repo, gate, id, expectWhole } = await applied({ commit_hooks });
    const key = join(gate.home, "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    const text = `#!/bin/sh\nenv -u GIT_OBJECT_DIRECTORY git -C '${repo.root}' gc --quiet --prune=now && exec ssh-keygen "$@"\n`;
    writeFiles(gate.home, { signer: { text, executable: true } });
    const config = {
      "commit.gpgsign": "true",
      "gpg.format": "ssh",
      "user.signingkey": key,
      "gpg.ssh.program": join(gate.home, "signer"),
    };
    for (const entry of Object.entries(config)) repo.git("config", ...entry);
    expect((await gate.commit(id)).signed).toBe(true);
    expectWhole();
  },
);

test("a gc just before the branch moves leaves HEAD as it was, and COMMIT can be repeated", async () => {
  const { repo, gate, id, expectWhole } = await applied();
  const base = repo.head();
  const commit = (victim) => victim.attempt(...committing(id));
  const { error } = await interleave(gate, { match: "update-ref" }, commit, () =>
    repo.git("gc", "--prune=now"),
  );
  expect([error.hint, repo.head()]).toEqual([expect.stringContaining("again"), base]);
  await gate.commit(id);
  expectWhole();
});

test("objects that a slow gc removes as the branch moves are put back", async () => {
  const { repo, gate, id, expectWhole } = await applied();
  await interleave(
    gate,
    { match: "update-ref" },
    (victim) => victim.commit(id),
    () => {
      const blob = repo.git("hash-object", "f");
      rmSync(repo.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`));
    },
  );
  expectWhole();
});

test("a full disk is not blamed on signing", async () => {
  const { gate, id } = await applied();
  const real = execFileSync("sh", ["-c", "command -v git"]).toString().trim();
  const text = `#!/bin/sh\ncase "$*" in *unpack-objects*) echo "fatal: unable to write loose object file: No space left on device" >&2; exit 128;; esac\nexec '${real}' "$@"\n`;
  writeFiles(gate.home, { "bin/git": { text, executable: true } });
  const full = await gate.connect({ env: { PATH: `${gate.home}/bin:${process.env.PATH}` } });
  const { hint } = await full.refusedCommit(id);
  expect(hint).toContain("free space");
  expect(hint).not.toContain("sign");
});
