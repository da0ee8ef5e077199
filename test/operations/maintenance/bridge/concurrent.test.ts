import { existsSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import which from "which";
import { expect, test } from "vitest";
import { repositoryHome, storeTarget } from "../../../../src/base/git/private-store.ts";
import { findProposal, proposalRef } from "../../../../src/base/db/proposals.ts";
import { until } from "../../../support/gate.ts";
import { scratch, writeFiles } from "../../../support/repo.ts";
import { adding, bridgeSite } from "./support.ts";

function siteWithProposals(count) {
  const site = bridgeSite();
  const records = Array.from({ length: count }, (_, index) =>
    site.proposal({ output: adding(`${index}.txt`) }),
  );
  site.sidecar("proposals", records);
  return { site, ids: records.map(({ task_id }) => task_id) };
}

function expectEachOnce(site, ids) {
  expect(site.outcomes()).toEqual(ids.map(() => "ok"));
  const { gitDir } = storeTarget(repositoryHome(site.stateDir, site.repo.root));
  expect(site.repo.git("--git-dir", gitDir, "rev-parse", ...ids.map(proposalRef)).split("\n")).toEqual(
    ids.map((id) => findProposal(site.db, id)?.candidate),
  );
}

test("concurrent servers import each record once", async () => {
  const { site, ids } = siteWithProposals(12);
  const gates = await Promise.all([site.connect(), site.connect(), site.connect()]);
  await Promise.all(gates.map((gate) => gate.call("list_tasks")));
  await until(() => site.outcomes().length >= ids.length);
  expectEachOnce(site, ids);
});

test("tools are listed while the import is held up, and a crash at that point loses nothing", async () => {
  const { site, ids } = siteWithProposals(4);
  const bin = scratch();
  const held = join(bin, "held");
  // Git stops once it has written the third proposal's ref, before that proposal is saved.
  const git = `#!/bin/sh
"${which.sync("git")}" "$@"; status=$?
case "$*" in *fast-import*)
  echo >> "${bin}/count"
  if [ $(wc -l < "${bin}/count") -eq 3 ]; then : > "${held}"; while [ -e "${held}" ]; do sleep 0.05; done; fi
esac
exit $status`;
  writeFiles(bin, { git: { text: git, executable: true } });
  const gate = await site.connect({ env: { PATH: bin + delimiter + process.env.PATH } });
  await until(() => existsSync(held));
  expect((await gate.client.listTools()).tools.length).toBeGreaterThan(12);
  process.kill(gate.pid!, "SIGKILL");
  rmSync(held);
  expect(site.outcomes()).toHaveLength(2);

  expect((await site.start()).stderr).toContain("Imported 2 records");
  expectEachOnce(site, ids);
});
