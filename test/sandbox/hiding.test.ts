import { existsSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { environmentFacts } from "../../src/sandbox/identity.ts";
import { sandboxTest } from "../base/process/support.ts";
import { scratch, writeFiles } from "../support/repo.ts";
import { plantHome, setEnv } from "../validation/support.ts";
import { openInstance } from "./support.ts";

const READ_ALL = 'cat "$@" 2>/dev/null';
const script = (body) => ({ text: `#!/bin/sh\n${body}\n`, executable: true });

sandboxTest("a hidden file stays hidden when its owner saves it by a rename, or first makes it", async () => {
  const home = plantHome({
    ".netrc": "old\n",
    ".cargo/credentials.toml": "old\n",
    "notes.txt": "ordinary\n",
  });
  const { sh, worktree, root } = await openInstance({ close_home: false });
  writeFiles(root, { ".env": "old\n", "api/.env.local": "old\n" });
  const secrets = [
    ...[".netrc", ".cargo/credentials.toml", ".git-credentials"].map((name) => join(home, name)),
    ...[".env", "api/.env.local", "api/new.pem"].map((name) => join(root, name)),
  ];
  const output = sh(
    `touch up; until [ -e saved ]; do sleep 0.02; done; ${READ_ALL}`,
    ...secrets,
    join(home, "notes.txt"),
  );
  await expect.poll(() => existsSync(join(worktree.path, "up")), { timeout: 60_000 }).toBe(true);
  for (const file of secrets) {
    writeFileSync(`${file}~`, "new\n");
    renameSync(`${file}~`, file);
  }
  writeFiles(worktree.path, { saved: "" });
  expect(await output).toBe("ordinary\n");
});

sandboxTest("the checkout's path shows the worktree, and what the owner lists in it", async () => {
  const root = scratch();
  writeFiles(root, { "tracked.txt": "mine\n", "data/big.csv": "listed\n", "data/other.csv": "unlisted\n" });
  const { sh, worktree } = await openInstance(
    { sandbox_allow: { read: [join(root, "data/big.csv")] } },
    { root },
  );
  writeFiles(worktree.path, { "data/small.csv": "small\n" });
  expect(await sh('cd "$1" && cat tracked.txt data/*', root)).toBe("proposal\nlisted\nsmall\n");
});

sandboxTest("a link that a step left in the worktree uncovers nothing for the next", async () => {
  const home = plantHome({ ".ssh/id_test": "planted\n" });
  const { sh, worktree, root } = await openInstance();
  symlinkSync(join(home, ".ssh"), join(worktree.path, "keys"));
  symlinkSync(join(home, ".ssh"), join(worktree.path, ".git"));
  expect(
    await sh(READ_ALL, join(root, "keys/id_test"), join(root, ".git/id_test"), join(root, "tracked.txt")),
  ).toBe("proposal\n");
});

sandboxTest("a closed home shows toolchains and grants, and nothing else of the user's", async () => {
  const home = plantHome({
    "notes.txt": "private\n",
    ".local/share/notes": "private\n",
    "project/.git/HEAD": "",
    "project/lib/code": "private\n",
    "project/bin/helper": script("echo helper"),
    "sdk/bin/tool": script('cat "$(dirname "$0")/../lib/data"'),
    "sdk/lib/data": "sdk\n",
    "venvs/lint/bin/lint": script('cat "$(dirname "$(readlink -f "$0")")/../lib/data"'),
    "venvs/lint/lib/data": "linked\n",
    ".local/bin/lint": { symlink: "../../venvs/lint/bin/lint" },
    ".cache/ms-playwright/chromium": "browser\n",
    "granted/file": "granted\n",
  });
  setEnv({ PATH: `${home}/sdk/bin:${home}/.local/bin:${home}/project/bin:${home}:${process.env.PATH}` });
  const { sh, root, stateDir, instance } = await openInstance({ sandbox_allow: { read: ["~/granted"] } });
  writeFiles(stateDir, { "state.db": "private\n" });
  writeFiles(root, { ".git/config": "private\n" });
  const unseen = [
    ...["notes.txt", ".local/share/notes", "project/lib/code"].map((name) => join(home, name)),
    join(root, ".git/config"),
    join(stateDir, "state.db"),
  ];
  expect(
    await sh(
      `tool; lint; helper; cat ~/.cache/ms-playwright/chromium ~/granted/file; ${READ_ALL}`,
      ...unseen,
    ),
  ).toBe("sdk\nlinked\nhelper\nbrowser\ngranted\n");
  expect(unseen.filter((path) => !instance.hides(path))).toEqual([]);
});

sandboxTest("an open home still hides the logins of pnpm and uv", async () => {
  const logins = [
    ".config/pnpm/auth.ini",
    ".config/pnpm/config.yaml",
    ".local/share/uv/credentials/credentials.toml",
  ];
  const home = plantHome({
    "notes.txt": "open\n",
    ...Object.fromEntries(logins.map((name) => [name, "a: b\n"])),
  });
  const { sh } = await openInstance({ close_home: false });
  expect(await sh(READ_ALL, ...["notes.txt", ...logins].map((name) => join(home, name)))).toBe("open\n");
});

test("a home that lasts is not written to again, since a command may have left links in it", async () => {
  plantHome({});
  const first = await openInstance({ sandbox: "off" });
  const outside = join(scratch(), "made");
  await first.sh('ln -sf "$1" ~/.gitconfig', outside);
  await openInstance({ sandbox: "off" }, { stateDir: first.stateDir });
  expect(existsSync(outside)).toBe(false);
});

test("the identity follows the walls and the settings that steps get, but not a login", () => {
  const home = plantHome({ ".npmrc": "//r.invalid/:_authToken=a\n" });
  const environmentIdentity = (settings, stateDir) => JSON.stringify(environmentFacts(settings, stateDir));
  const identities = [{}, { sandbox: "off" }, { close_home: false }].map((settings) =>
    environmentIdentity(settings, home),
  );
  writeFiles(home, { ".npmrc": "//r.invalid/:_authToken=b\n" });
  expect(environmentIdentity({}, home)).toBe(identities[0]);
  writeFiles(home, { ".npmrc": "omit=dev\n" });
  expect(new Set([...identities, environmentIdentity({}, home)]).size).toBe(4);
});
