import { readdirSync } from "node:fs";
import which from "which";
import { expect, test } from "vitest";
import { sandboxTest } from "../../base/process/support.ts";
import { createSite } from "../../support/gate.ts";
import { scratch, writeFiles } from "../../support/repo.ts";

const WALLS =
  "reading the checkout,writing the checkout,home,closed home,state,credentials,sockets,loopback,processes".split(
    ",",
  );
const FLOW = ["reading", "policy", "verdicts", "timeout", "writes"];
const real = (name) => ({ symlink: which.sync(name) });
const script = (body) => ({ text: `#!/bin/sh\n${body}\n`, executable: true });

/** The names of the self-test's checks by status, with a PATH that holds only git and `programs`. */
async function selfTest(programs) {
  const [PATH, HOME] = [scratch(), scratch()];
  writeFiles(PATH, { git: real("git"), ...programs });
  const site = createSite();
  site.configure({ allow_write: false });
  const before = site.repo.fingerprint();
  const { stdout, code } = await site.cli(["doctor", "--self-test", "--json"], { env: { PATH, HOME } });
  expect([readdirSync(HOME), site.repo.fingerprint()]).toEqual([[], before]);
  const found = { code, ok: [], warn: [], fail: [] };
  for (const { name, status } of JSON.parse(stdout).checks) {
    if (status === "fail" || /^(self-test|wall)/.test(name))
      found[status].push(name.replace(/^(self-test|wall) /, ""));
  }
  return found;
}

sandboxTest("the flow runs and every wall holds", async () => {
  const ok = [...FLOW, ...WALLS];
  expect(await selfTest({ bwrap: real("bwrap") })).toEqual({ code: 0, ok, warn: [], fail: [] });
});

const linuxTest = test.runIf(process.platform === "linux");

linuxTest("with no sandbox, every wall is reported as open", async () => {
  expect(await selfTest({})).toEqual({ code: 1, ok: FLOW, warn: WALLS, fail: ["sandbox"] });
});

linuxTest("a sandbox that starts but confines nothing is a failure", async () => {
  const bwrap = script('while [ "$1" != -- ]; do shift; done; shift; exec "$@"');
  expect(await selfTest({ bwrap })).toEqual({ code: 1, ok: FLOW, warn: [], fail: WALLS });
});

linuxTest("a part of the flow that breaks is named, and ends the test", async () => {
  const git = script(`case " $* " in *" grep "*) exit 128;; esac; exec ${which.sync("git")} "$@"`);
  expect(await selfTest({ git, bwrap: real("bwrap") })).toEqual({
    code: 1,
    ok: [],
    warn: [],
    fail: ["reading"],
  });
});
