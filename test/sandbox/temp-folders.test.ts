import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxTest } from "../base/process/support.ts";
import { scratch, writeFiles } from "../support/repo.ts";
import { project, sh } from "../validation/support.ts";
import { openInstance } from "./support.ts";

const step = (...argv) => ({ name: "check", argv });

function tools() {
  const folder = scratch();
  writeFiles(folder, {
    "check.sh": { text: "#!/bin/sh\necho checked\n", executable: true },
    "check.js": "",
    "tool/bin/tool": { text: '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n', executable: true },
    "tool/lib/data": "found\n",
    "venv/bin/shell": { symlink: "/bin/sh" },
    "other.txt": "private\n",
  });
  return (name) => join(folder, name);
}

sandboxTest("naming a program uncovers nothing, and listing it leaves its neighbours hidden", async () => {
  const path = tools();
  const { run } = await project();
  const unseen = step(path("venv/bin/shell"), "-c", `test ! -e ${path("other.txt")}`);
  expect(await run(step(path("check.sh")))).toMatchObject({
    reason: "spawn_error",
    detail: expect.stringContaining("sandbox_allow.read"),
  });
  const sandbox = { sandbox_allow: { read: ["check.sh", "tool", "venv"].map(path) } };
  const report = await run(
    { validation: [step(path("check.sh")), step(path("tool/bin/tool")), unseen] },
    { sandbox },
  );
  expect(report.status).toBe("PASS");
  expect(report.steps.map(({ output_tail }) => output_tail)).toEqual(["checked\n", "found\n", ""]);
});

sandboxTest("a script that the sandbox hides is INCOMPLETE, until the owner lists it", async () => {
  const path = tools();
  const { run } = await project();
  for (const hidden of [step(process.execPath, path("check.js")), sh(`true && ${path("check.sh")}`)]) {
    expect(await run(hidden)).toMatchObject({
      status: "INCOMPLETE",
      reason: "spawn_error",
      detail: expect.stringMatching(/check\.(js|sh), which the sandbox hides.*sandbox_allow\.read/),
    });
    expect((await run(hidden, { sandbox: { sandbox_allow: { read: [path("")] } } })).status).toBe("PASS");
  }
  expect((await run(step("cat", path("absent.txt")))).status).toBe("FAIL");
});

sandboxTest("each folder in memory is bounded, and the rest of /dev is read-only", async () => {
  const { sh: run } = await openInstance({ sandbox_allow: { temp_mb: 2 } });
  const fill =
    'for f; do head -c 3000000 /dev/zero 2>/dev/null >"$f/x"; wc -c <"$f/x"; done; touch /dev/x 2>&-; echo $?';
  expect(await run(fill, "/tmp", "/var/tmp", "/run", "/dev/shm")).toBe(`${"2097152\n".repeat(4)}1\n`);
});

test.each(["auto", "off"])(
  "with sandbox %s, a socket fits in TMPDIR however deep the state directory is",
  async (sandbox) => {
    const { sh: run } = await openInstance({ sandbox }, { stateDir: join(scratch(), "deep ".repeat(20)) });
    const listen = `const path = process.env.TMPDIR + "/" + "s".repeat(70);
    require("net").createServer().listen(path, () => { console.log(fs.existsSync(path)); process.exit(); })`;
    expect(await run('"$1" -e "$2"', process.execPath, listen)).toBe("true\n");
  },
);

test("a temp folder goes with its run, and that of a killed run with a later one", async () => {
  const [ended, killed] = [await openInstance({ sandbox: "off" }), await openInstance({ sandbox: "off" })];
  const folders = await Promise.all([ended, killed].map(({ sh: run }) => run('printf "$TMPDIR"')));
  await ended.instance[Symbol.asyncDispose]();
  await openInstance({ sandbox: "off" });
  expect(folders.map(existsSync)).toEqual([false, true]);
  rmSync(killed.worktree.tempDir, { recursive: true });
  await openInstance({ sandbox: "off" });
  expect(folders.map(existsSync)).toEqual([false, false]);
});
