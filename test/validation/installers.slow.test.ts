import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { worktreeSettingsSchema } from "../../src/worktree/settings.ts";
import { lacks } from "../support/programs.ts";
import { scratch, writeFiles } from "../support/repo.ts";
import { project } from "./support.ts";

const step = (...argv) => ({ name: argv.join(" "), argv });

/** As an earlier `init` wrote it for a project without an `.npmrc` or an install script. */
const cache = (lock) => ({ outputs: ["node_modules"], key_files: ["**/package.json", lock] });

const manifest = (more = {}) =>
  JSON.stringify({
    name: "app",
    scripts: { test: "node check.js" },
    devDependencies: { double: "file:vendor/double.tgz" },
    ...more,
  });

async function app(files, lock: string[]) {
  const made = await project({
    ".gitignore": "node_modules\n",
    "package.json": manifest(),
    "check.js": 'require("assert").equal(require("double")(2), 4);\n',
    "src/main.js": "1\n",
    "vendor/README.md": "",
    ...files,
  });
  const { repo, run } = made;
  const source = scratch();
  writeFiles(source, {
    "package/package.json": '{"name": "double", "version": "1.0.0"}',
    "package/index.js": "module.exports = (n) => 2 * n;\n",
  });
  execFileSync("tar", ["-czf", repo.path("vendor/double.tgz"), "-C", source, "package"]);
  execFileSync(lock[0], lock.slice(1), { cwd: repo.root });
  const base = repo.commit();
  /** The verdict on the base with these files, and what the cache did. */
  return (profile) =>
    async (changed = {}, settings = {}) => {
      repo.git("reset", "-q", "--hard", base);
      repo.commit(changed);
      const { status, preparation_cache, not_cached } = await run(profile, {
        worktrees: worktreeSettingsSchema.parse(settings),
      });
      return [status, preparation_cache, not_cached].join(" ").trim();
    };
}

test(
  "npm's cache is neither fooled nor poisoned by files that no key file names",
  { timeout: 300_000 },
  async () => {
    const verdict = (await app({}, ["npm", "install", "--package-lock-only", "--offline", "--no-audit"]))({
      preparation: [step("npm", "ci", "--no-audit", "--offline")],
      validation: [step("npm", "test")],
      cache: cache("package-lock.json"),
    });
    const omitting = { ".npmrc": "omit=dev\n" };
    expect(await verdict(omitting)).toMatch(/^FAIL miss/);
    expect(await verdict()).toBe("PASS miss");
    expect(await verdict({ "src/main.js": "2\n", "src/new.js": "", "new.js": "" })).toBe("PASS hit");
    expect(await verdict(omitting)).toMatch(/^FAIL/);

    const scripts = { test: "node check.js", postinstall: "node src/main.js" };
    const hooked = { "package.json": manifest({ scripts }) };
    expect(await verdict(hooked)).toBe("PASS");
    expect(await verdict({ ...hooked, "src/main.js": "process.exit(1)\n" })).toBe("FAIL");

    // No read shows that this script depends on the file, and without the file it passes.
    const looking = {
      ...hooked,
      "src/main.js":
        'process.exit(Number(require("fs").statSync("data", { throwIfNoEntry: false })?.size > 1));',
    };
    expect(await verdict({ ...looking, data: "1" })).toBe("PASS");
    expect(await verdict({ ...looking, data: "12" })).toBe("FAIL");
  },
);

const PATCH = `diff --git a/index.js b/index.js
--- a/index.js
+++ b/index.js
@@ -1 +1 @@
-module.exports = (n) => 2 * n;
+module.exports = (n) => n + n;
`;

test.skipIf(lacks("pnpm", "--version"))(
  "pnpm takes a restored install with patches as up to date",
  { timeout: 300_000 },
  async () => {
    const files = {
      "patches/double.patch": PATCH,
      "pnpm-workspace.yaml":
        "verifyDepsBeforeRun: error\nupdateNotifier: false\npatchedDependencies:\n  double: patches/double.patch\n",
    };
    const verdict = (await app(files, ["pnpm", "install", "--lockfile-only", "--offline"]))({
      preparation: [step("pnpm", "install", "--frozen-lockfile", "--offline")],
      validation: [step("pnpm", "run", "test")],
      cache: cache("pnpm-lock.yaml"),
    });
    expect(await verdict()).toBe("PASS miss");
    for (const recycle of [true, false])
      expect(await verdict({ "src/main.js": "2\n" }, { recycle })).toBe("PASS hit");
    expect(await verdict({ "patches/double.patch": PATCH.replace("n + n", "n") })).toBe("FAIL miss");
  },
);
