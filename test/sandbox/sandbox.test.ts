import { chownSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { listen, sandboxTest } from "../base/process/support.ts";
import { scratch, writeFiles } from "../support/repo.ts";
import { plantHome, project, setEnv, sh } from "../validation/support.ts";

const OFF = { sandbox: { sandbox: "off" } };
const allow = (widened) => ({ sandbox: { sandbox_allow: widened } });
const output = (report) => report.steps.at(-1).output_tail;

/** A step's arguments may not name the checkout, so the script finds them in the file `paths`. */
function onPaths(repo, script, paths) {
  repo.write({ paths: paths.map((path) => `"${path}"\n`).join("") });
  repo.git("add", "paths");
  repo.git("commit", "-m", "Name the paths");
  return sh(script);
}

sandboxTest(
  "a step cannot write to the checkout, the store, the state directory or the real home",
  async () => {
    const home = plantHome({ "notes.txt": "mine\n" });
    const { repo, store, stateDir, run } = await project();
    const targets = [repo.root, repo.path(".git"), store.gitDir, stateDir, home].map((folder) =>
      join(folder, "new"),
    );
    const step = onPaths(repo, "xargs touch < paths", targets);
    const report = await run(step);
    expect(report).toMatchObject({
      status: "FAIL",
      sandboxed: true,
      detail: expect.stringMatching(/allow\.write/),
    });
    expect(targets.filter(existsSync)).toEqual([]);
    expect(await run(step, OFF)).toMatchObject({ status: "PASS", sandboxed: false });
    expect(targets.filter(existsSync)).toEqual(targets);
  },
);

sandboxTest("credentials, the state directory and the config file are unreadable", async () => {
  const secrets = [".ssh/id_test", ".aws/credentials", ".netrc", ".config/gh/hosts.yml", "patchgate.json"];
  const home = plantHome({
    ...Object.fromEntries([...secrets, "dotfiles/kube/config"].map((name) => [name, "planted\n"])),
    ".kube": { symlink: "dotfiles/kube" },
    "notes.txt": "ordinary\n",
  });
  const { repo, stateDir, run } = await project();
  writeFiles(stateDir, { "state.db": "planted\n" });
  repo.write({ ".env": "planted\n", "deploy/tls/server.key": "planted\n" });
  const files = [
    ...[...secrets, ".kube/config", "dotfiles/kube/config", "notes.txt"].map((name) => join(home, name)),
    join(stateDir, "state.db"),
    repo.path(".env"),
    repo.path("deploy/tls/server.key"),
  ];
  const step = onPaths(repo, "xargs cat < paths 2>/dev/null; true", files);
  const hiddenPaths = [join(home, "patchgate.json")];
  expect(output(await run(step, { hiddenPaths, sandbox: { close_home: false } }))).toBe("ordinary\n");
  expect(output(await run(step, { hiddenPaths, ...OFF })).match(/planted/g)).toHaveLength(10);
});

sandboxTest(
  "no step reaches the owner's loopback, unless the owner opens the port or the network",
  async () => {
    const server = await listen();
    const { run } = await project();
    const step = { name: "connect", argv: server.connect };
    const both = { preparation: [step], validation: [step] };
    expect(await run(both)).toMatchObject({ status: "INCOMPLETE", reason: "download_failed" });
    const { detail } = await run(step);
    expect(server.connections()).toBe(0);
    const advised = JSON.parse(/"sandbox_allow": (.*)/.exec(detail)[1]);
    for (const widened of [advised, { network: true }])
      expect((await run(both, allow(widened))).status).toBe("PASS");
    expect(server.connections()).toBe(4);
  },
);

sandboxTest("a validation step has a loopback of its own", async () => {
  const { run } = await project();
  const script = `const net = require("net");
    const server = net.createServer(() => process.exit(0));
    server.listen(0, "localhost", () => net.connect(server.address().port, "localhost"));`;
  expect((await run({ name: "serve", argv: [process.execPath, "-e", script] })).status).toBe("PASS");
});

sandboxTest("Unix sockets are out of reach, even with the network, until the owner names one", async () => {
  const home = plantHome({});
  const { run } = await project();
  for (const path of [join(scratch(), "agent.sock"), join(home, "daemon.sock")]) {
    const server = await listen(path);
    const step = { name: "connect", argv: server.connect };
    expect((await run(step, allow({ network: true }))).steps[0].exit_code).toBe(1);
    expect(server.connections()).toBe(0);
    expect((await run(step, allow({ read: [path] }))).status).toBe("PASS");
  }
});

sandboxTest(
  "as root, a socket in another user's private folder does not stop the sandbox",
  async ({ skip }) => {
    if (process.getuid!() !== 0) skip();
    const folder = join(plantHome({}), "service");
    mkdirSync(folder, { mode: 0o700 });
    const server = await listen(join(folder, "service.sock"));
    chownSync(folder, 65_534, 65_534);
    const { run } = await project();
    expect(
      (await run({ name: "connect", argv: server.connect }, { sandbox: { close_home: false } })).status,
    ).toBe("FAIL");
  },
);

sandboxTest("a step holds no capabilities, also when Patchgate runs as root", async () => {
  const { run } = await project();
  expect(output(await run(sh("grep CapEff /proc/self/status")))).toMatch(/\s0+\n$/);
  const ordinary = 'test "$(id -u)" != 0 && test ! -w /proc/sys/kernel/core_pattern && test -n "$(whoami)"';
  expect((await run(sh(ordinary))).status).toBe("PASS");
});

sandboxTest("a step reads no password hashes, and as root owns no private file in /etc", async () => {
  const { run } = await project();
  expect(output(await run(sh("cat /etc/*shadow* 2>/dev/null | wc -c")))).toMatch(/^\s*0\n$/);
  const owned = 'find /etc/ ! -type l -user "$(id -u)" ! -perm -o=r 2>/dev/null; ls /etc/passwd';
  expect(output(await run(sh(owned)))).toBe("/etc/passwd\n");
});

sandboxTest("the owner can widen paths, but not to the checkout or the state directory", async () => {
  const home = plantHome({ ".aws/config": "region\n", "cache/old": "" });
  const { repo, stateDir, run } = await project();
  const script = "cat ~/.aws/config; echo kept > ~/cache/new; xargs touch < paths 2>/dev/null";
  const report = await run(
    onPaths(repo, script, [repo.path("new"), join(stateDir, "new")]),
    allow({ read: ["~/.aws"], write: ["~/cache", repo.outside, repo.root] }),
  );
  expect(output(report)).toBe("region\n");
  expect(readFileSync(join(home, "cache/new"), "utf8")).toBe("kept\n");
  expect([repo.path("new"), join(stateDir, "new")].filter(existsSync)).toEqual([]);
});

sandboxTest("a toolchain on PATH is found, also through a link in a temporary folder", async () => {
  const installation = scratch();
  writeFiles(installation, {
    "bin/tool": { text: '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n', executable: true },
    "lib/data": "found\n",
  });
  const shells = join(scratch(), "shells");
  mkdirSync(shells);
  symlinkSync(installation, join(shells, "1"));
  setEnv({ PATH: `${join(shells, "1", "bin")}:${process.env.PATH}` });
  const { run } = await project();
  expect(output(await run({ name: "tool", argv: ["tool"] }))).toBe("found\n");
});
