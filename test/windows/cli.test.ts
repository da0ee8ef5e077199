import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EDIT, nodeProfile } from "../support/gate.ts";
import { scratch } from "../support/repo.ts";
import { createWindowsSite, launcher } from "./support.ts";

const FILES = { "f.txt": "a\r\nb\r\nc\r\n" };

function jsonOf(site, defaults = {}) {
  return async (args, options = {}) => {
    const { stdout, stderr, code } = await site.cli([...args, "--json"], { ...defaults, ...options });
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };
}

test("from init to commit, with a CRLF patch, and with programs of the repository's own beside it", async () => {
  const site = createWindowsSite({
    ...FILES,
    "package.json": JSON.stringify({ scripts: { test: "node check.cjs" } }),
    "check.cjs": 'process.exit(require("fs").readFileSync("f.txt", "utf8").includes("B") ? 0 : 1)',
    ".gitignore": "git.exe\r\n",
    ...launcher("codex", ""),
  });
  rmSync(site.configFile);
  const cli = jsonOf(site);
  // Windows would look here first. As git, Node refuses every command.
  copyFileSync(process.execPath, site.repo.path("git.exe"));
  await cli(["init", "--allow-write"]);
  // With no sandbox, nothing runs until the owner has chosen.
  const refused = JSON.parse((await site.cli(["doctor", "--json"])).stdout).checks;
  expect(refused.find(({ name }) => name === "sandbox")).toMatchObject({
    status: "fail",
    fix: expect.stringContaining('"sandbox": "off"'),
  });
  const written = JSON.parse(readFileSync(site.configFile, "utf8"));
  writeFileSync(site.configFile, JSON.stringify({ ...written, sandbox: "off" }));
  const { checks } = await cli(["doctor"]);
  expect(checks.find(({ name }) => name === "executor codex").status).toBe("absent");
  const { task_id } = await cli(["submit"], { input: EDIT.replaceAll("\n", "\r\n") });
  expect(await cli(["validate", task_id])).toMatchObject({ status: "PASS" });
  expect((await site.cli(["show", task_id])).stdout).toContain("+B");
  await cli(["apply", task_id, "--confirm", "APPLY"]);
  await cli(["commit", task_id, "-m", 'Say "B" & 100%', "--confirm", "COMMIT"]);
  rmSync(site.repo.path("git.exe"));
  expect(site.repo.git("log", "-1", "--format=%s")).toBe('Say "B" & 100%');
  expect(site.repo.read("f.txt")).toBe("a\r\nB\r\nc\r\n");
  expect((await site.cli(["log"])).stdout).toContain("commit_controlled_patch");
  await cli(["gc"]);
});

test("the self-test passes, and says that no wall holds", async () => {
  const { checks } = await jsonOf(createWindowsSite(FILES))(["doctor", "--self-test"]);
  const statuses = (start) => checks.filter(({ name }) => name.startsWith(start)).map(({ status }) => status);
  expect(statuses("self-test")).toEqual(Array(5).fill("ok"));
  expect(statuses("wall")).toEqual(Array(9).fill("warn"));
});

test("state below AppData is moved whole, and doctor finds a packaged app's copy", async () => {
  const site = createWindowsSite(FILES, { validation: nodeProfile("console.log('ran')") });
  const home = scratch();
  const LOCALAPPDATA = join(home, "AppData", "Local");
  const cli = jsonOf(site, {
    env: {
      PATCHGATE_STATE_DIR: "",
      USERPROFILE: home,
      LOCALAPPDATA,
      GIT_CONFIG_GLOBAL: join(process.env.HOME, ".gitconfig"),
    },
  });
  const advice = async () =>
    (await cli(["doctor"])).checks.filter(({ name }) => name === "state location").map(({ fix }) => fix);
  const [earlier, usual] = [join(LOCALAPPDATA, "patchgate", "Data"), join(home, ".patchgate")];
  const { task_id } = await cli(["submit"], { input: EDIT });
  await cli(["apply", task_id, "--confirm", "APPLY"]);

  const packaged = join(LOCALAPPDATA, "Packages", "Chat_1", "LocalCache", "Local", "patchgate", "Data");
  mkdirSync(join(packaged, ".."), { recursive: true });
  renameSync(usual, packaged);
  expect(await advice()).toEqual([expect.stringContaining(`move ${packaged} to ${usual}`)]);

  rmSync(usual, { recursive: true, force: true });
  mkdirSync(join(earlier, ".."), { recursive: true });
  renameSync(packaged, earlier);
  expect(await advice()).toEqual([]);
  expect([existsSync(earlier), existsSync(usual)]).toEqual([false, true]);
  await cli(["revert", task_id, "--confirm", "REVERT"]);
  expect(site.repo.read("f.txt")).toBe(FILES["f.txt"]);
});
