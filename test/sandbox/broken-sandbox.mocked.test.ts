import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import which from "which";
import { sandboxTest } from "../base/process/support.ts";
import { scratch, writeFiles } from "../support/repo.ts";

const linuxTest = test.runIf(process.platform === "linux");
const script = (body) => ({ text: `#!/bin/sh\n${body}\n`, executable: true });
const REFUSING = script("echo 'bwrap: No permissions to create new namespace' >&2; exit 1");

/** Fresh modules, since the probe is cached, with a stand-in for bwrap first on PATH. */
async function withBubblewrap(bwrap) {
  vi.resetModules();
  // Its own probe would find the real bubblewrap, and be remembered.
  vi.doMock("../support/sandbox.ts", () => ({ HAS_SANDBOX: true, ANY_SANDBOX: {} }));
  const support = await import("../validation/support.ts");
  const tools = scratch();
  writeFiles(tools, { bwrap });
  support.setEnv({ PATH: `${tools}:${process.env.PATH}` });
  return { ...support, ...(await import("../../src/sandbox/sandbox.ts")), tools };
}

linuxTest("auto runs without a sandbox that does not work and says so; by default nothing runs", async () => {
  const { project, sh } = await withBubblewrap(REFUSING);
  const { run } = await project();
  expect(await run(sh("true"), { sandbox: { sandbox: "auto" } })).toMatchObject({
    status: "PASS",
    sandboxed: false,
  });
  for (const demand of [{ sandbox: { sandbox: "required" } }, {}]) {
    expect(await run(sh("true"), demand)).toMatchObject({
      reason: "sandbox_required",
      detail: expect.stringMatching(/No permissions.*user namespaces.*"sandbox": "off"/),
      steps: [],
    });
  }
});

linuxTest("a sandbox that passed the probe and then cannot start is INCOMPLETE", async () => {
  const { project, sh, sandboxStatus, tools } = await withBubblewrap(script("exit 0"));
  const { run } = await project();
  expect((await sandboxStatus()).available).toBe(true);
  expect(await run(sh("true"))).toMatchObject({ status: "INCOMPLETE", reason: "spawn_error" });
  writeFiles(tools, { bwrap: REFUSING });
  expect(await run(sh("true"))).toMatchObject({
    status: "INCOMPLETE",
    reason: "spawn_error",
    steps: [{ output_tail: expect.stringContaining("No permissions") }],
  });
  rmSync(join(tools, "bwrap"));
  expect(await run(sh("true"))).toMatchObject({ status: "INCOMPLETE", reason: "spawn_error" });
});

linuxTest("the status says how to install a missing bubblewrap", async () => {
  const { setEnv, sandboxStatus } = await withBubblewrap(REFUSING);
  setEnv({ PATH: scratch() });
  expect(await sandboxStatus()).toMatchObject({
    available: false,
    fix: expect.stringContaining("apt install"),
  });
});

/** The real bubblewrap, but for two starts in every three, which fail as they do when a mount goes away meanwhile. */
const unsteady = (tally) =>
  script(`echo >>${tally}
[ $(($(wc -l <${tally}) % 3)) = 0 ] && exec ${which.sync("bwrap")} "$@"
echo "bwrap: Can't bind mount /oldroot/ on /newroot/: Unable to apply mount flags" >&2; exit 1`);
const TEMP_KIB = "df -k --output=size /tmp | tail -1 | tr -d ' '";

sandboxTest(
  "a start that fails by chance costs neither the sandbox, its bounds nor the verdict",
  async () => {
    const { project, sh } = await withBubblewrap(unsteady(join(scratch(), "tally")));
    const { run } = await project();
    expect(await run(sh(TEMP_KIB), { sandbox: { sandbox_allow: { temp_mb: 2 } } })).toMatchObject({
      status: "PASS",
      sandboxed: true,
      steps: [{ output_tail: "2048\n" }],
    });
  },
);

sandboxTest("a step that has run is not run again when its launcher is lost", async () => {
  const { project, sh } = await withBubblewrap(unsteady(join(scratch(), "tally")));
  const { run } = await project();
  const shared = scratch();
  const sandbox = { sandbox_allow: { write: [shared] } };
  expect((await run(sh(`echo ran >>${shared}/runs; kill -9 $PPID`), { sandbox })).status).toBe("INCOMPLETE");
  expect(readFileSync(join(shared, "runs"), "utf8")).toBe("ran\n");
});

sandboxTest.for(["Unknown option --size", "The --size option is not permitted in setuid mode"])(
  "a bubblewrap that says %j still confines",
  async (complaint) => {
    const { project, sh } = await withBubblewrap(
      script(`for word; do [ "$word" = --size ] && echo "bwrap: ${complaint}" >&2 && exit 1; done
exec ${which.sync("bwrap")} "$@"`),
    );
    const { run } = await project();
    expect(await run(sh("true"))).toMatchObject({ status: "PASS", sandboxed: true });
  },
);
