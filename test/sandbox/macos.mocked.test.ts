// macOS as far as Linux can imitate it: its paths, its `ps`, and a stand-in for sandbox-exec that confines nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { identify, isAlive } from "../../src/base/process/identity.ts";
import { slotsFolder } from "../../src/worktree/pool/slots.ts";
import { scratch, writeFiles } from "../support/repo.ts";
import { plantHome } from "../validation/support.ts";
import { openInstance } from "./support.ts";

const system = vi.hoisted(() => {
  const real = process.platform;
  if (real === "linux") Object.defineProperty(process, "platform", { value: "darwin" });
  return { real, sandboxExec: "" };
});
afterAll(() => void Object.defineProperty(process, "platform", { value: system.real }));
vi.mock("which", () => ({ default: { sync: () => system.sandboxExec } }));
vi.mock("../../src/base/process/output.ts", async (original) => {
  const { outputOf } = await original<any>();
  const listening =
    "tcp4  0  0  127.0.0.1.5432  *.*  LISTEN\ntcp4  0  0  10.0.0.2.50000  10.0.0.9.443  ESTABLISHED\n";
  return {
    outputOf: async (name, ...rest) => (name.endsWith("netstat") ? listening : outputOf(name, ...rest)),
  };
});

const linuxTest = test.runIf(system.real === "linux");

linuxTest(
  "a step gets a short TMPDIR and the tools in ~/Library, also with state in Application Support",
  async () => {
    const tools = scratch();
    const text = `#!/bin/sh\nprintf '%s\\n' "$@" >${tools}/arguments\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n`;
    writeFiles(tools, { "sandbox-exec": { text, executable: true } });
    system.sandboxExec = join(tools, "sandbox-exec");
    const home = plantHome({
      "Library/Caches/ms-playwright/browser": "browser\n",
      "Library/Preferences/pnpm/rc": "registry=mirror\n_authToken=secret\n",
      "Library/Keychains/login.keychain-db": "",
    });
    const stateDir = join(home, "Library/Application Support/patchgate/repositories", "x".repeat(60));
    mkdirSync(stateDir, { recursive: true });
    const { sh } = await openInstance({}, { stateDir });

    const listen =
      'require("net").createServer().listen(process.env.TMPDIR + "/s", function () { this.close() })';
    const output = await sh(
      `cat ~/Library/Caches/ms-playwright/browser ~/Library/Preferences/pnpm/rc; "$1" -e '${listen}' && echo "$TMPDIR"; echo "$JAVA_TOOL_OPTIONS"`,
      process.execPath,
    );
    expect(output).toMatch(/^browser\nregistry=mirror\n+\/tmp\/pg-\w{6}\/t\n.*preferIPv4Stack=true\n$/);

    const given = readFileSync(join(tools, "arguments"), "utf8");
    expect(given.match(/deny network-outbound .remote ip .*/g)).toEqual([
      'deny network-outbound (remote ip "localhost:5432"))',
    ]);
    for (const path of [
      stateDir,
      join(home, "Library/Keychains"),
      join(home, "Library/Preferences/pnpm/rc"),
    ]) {
      const name = given
        .split("\n")
        .find((line) => line.endsWith(`=${path}`))
        ?.split("=")[0];
      expect(given, path).toContain(
        `(deny file-read-data file-read-xattr file-write* (subpath (param "${name}")))`,
      );
    }
  },
);

linuxTest("worktrees do not lie below a hidden folder", () => {
  const home = plantHome({});
  expect(slotsFolder(join(home, ".patchgate"))).not.toContain("/.");
  expect(slotsFolder(join(home, "state"))).toBe(join(home, "state/w"));
});

linuxTest("a process is known by its pid and the start time that ps gives", async () => {
  const child = spawn("cat");
  const id = identify(child.pid);
  expect(id).toMatch(/^\d+@\w{3} \w{3} +\d+ [\d:]+ \d{4}$/);
  expect([isAlive(id), isAlive(id.replace(/\d{4}$/, "2001"))]).toEqual([true, false]);
  child.stdin.end();
  await once(child, "exit");
  expect(isAlive(id)).toBe(false);
});
