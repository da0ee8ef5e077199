import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { cacheRules } from "../../src/worktree/cache/rules.ts";
import { collectWorktrees, worktreeUsage } from "../../src/worktree/pool/collect.ts";
import { lacks } from "../support/programs.ts";
import { RECYCLES, createRepo, fingerprint } from "../support/repo.ts";
import { worktreesOf } from "./support.ts";

const SPEC = {
  outputs: ["node_modules"],
  key_files: ["lock.json", "**/package.json"],
  digest: "install",
  commands: [],
};

const INSTALLED = {
  "node_modules/left/index.js": "left\n",
  "node_modules/right/lib/index.js": { text: "right\n", executable: true },
  "node_modules/app": { symlink: "../packages/app" },
  "packages/app/node_modules/own/index.js": "own\n",
};

async function project(settings = {}, files = {}) {
  const repo = createRepo({
    "lock.json": "1\n",
    "packages/app/package.json": "{}\n",
    "packages/app/main.js": "1\n",
    ...files,
  });
  const worktrees = await worktreesOf(repo, settings);
  const open = (commit?, spec = {}, options = {}) => worktrees.cached(commit, { ...SPEC, ...spec }, options);
  /** `work` is the files that preparation makes, or its script. */
  const prepare = async (work: any = INSTALLED, spec = {}) => {
    const worktree = await open(undefined, spec);
    expect(await worktree.cache.restore()).toBe(false);
    const save = await worktree.cache.watch();
    if (typeof work === "string") execFileSync("sh", ["-ec", work], { cwd: worktree.path });
    else worktree.files.write(work);
    await worktree.changedPaths();
    return { ...worktree, obstacle: await save() };
  };
  const hits = async (commit?, spec = {}) => {
    const worktree = await open(commit, spec);
    const hit = await worktree.cache.restore();
    expect(fs.existsSync(worktree.files.path("node_modules"))).toBe(hit);
    await worktree.release();
    return hit;
  };
  return { ...worktrees, repo, open, prepare, hits };
}

describe.skipIf(process.platform === "win32")("the preparation cache", () => {
  test.each([true, false])("a hit holds nothing that a step altered (recycle: %s)", async (recycle) => {
    const { open, prepare, propose, changes } = await project({ recycle });
    let worktree = await prepare();
    const saved = fingerprint(worktree.files.path("node_modules"));
    const commit = await propose({ "packages/app/main.js": "2\n" });
    for (const script of [
      "true",
      "cp -p left/index.js ../t; echo LEFT > left/index.js; touch -r ../t left/index.js; mkdir .cache",
      "rm -r right/lib app",
      "mv left x; mv right left; mv x right",
      "cd ..; rm -r node_modules; mv packages/app/node_modules .",
      "cd ..; mv node_modules moved; ln -s moved node_modules",
    ]) {
      execFileSync("sh", ["-ec", script], { cwd: worktree.files.path("node_modules") });
      await worktree.release();
      worktree = await open(commit);
      expect(await worktree.cache.restore(), script).toBe(true);
      expect(fingerprint(worktree.files.path("node_modules")), script).toEqual(saved);
      expect(worktree.files.read("packages/app/node_modules/own/index.js")).toBe("own\n");
    }
    expect(worktree.files.read("node_modules/app/main.js")).toBe("2\n");
    expect(await changes(await worktree.capture())).toEqual(["M packages/app/main.js"]);
  });

  test.runIf(RECYCLES)(
    "untouched outputs are moved back, not copied, and only for a run that asks",
    async () => {
      const { open, prepare, acquire } = await project();
      const first = await prepare();
      const file = first.files.path("node_modules/left/index.js");
      const { ctimeMs } = fs.statSync(file);
      await first.release();
      const plain = await acquire();
      expect(fs.existsSync(plain.files.path("node_modules"))).toBe(false);
      await plain.release();
      await (await open()).cache.restore();
      expect(fs.statSync(file).ctimeMs).toBe(ctimeMs);
    },
  );

  test("a changed or added key file, or other inputs, misses", async () => {
    const { prepare, propose, hits } = await project();
    await (await prepare()).release();
    expect(await hits(await propose({ "lock.json": "2\n" }))).toBe(false);
    expect(await hits(await propose({ "packages/new/package.json": "{}\n" }))).toBe(false);
    expect(await hits(undefined, { digest: "other" })).toBe(false);
    expect(await hits()).toBe(true);
  });

  test("a file of the commit is never replaced by an output", async () => {
    const { prepare, propose, open } = await project();
    await (await prepare()).release();
    const { cache, files } = await open(await propose({ "node_modules/left/index.js": "proposed\n" }));
    expect([await cache.restore(), files.read("node_modules/left/index.js")]).toEqual([false, "proposed\n"]);
  });

  test.each([
    [
      "links to the user's checkout",
      (repo) => ({ "node_modules/app": { symlink: repo.path("packages/app") } }),
    ],
    ["names the user's checkout", (repo) => ({ "node_modules/app.pth": `${repo.path("packages/app")}\n` })],
    ["makes the output a link", (repo) => ({ node_modules: { symlink: repo.outside } })],
    ["changes a tracked file", () => ({ ...INSTALLED, "packages/app/main.js": "generated\n" })],
    ["makes a file that is no output", () => ({ ...INSTALLED, "dist/main.js": "built\n" })],
    ["is larger than the cap", () => ({ "node_modules/big": Buffer.alloc(2 << 20, 1) })],
  ])("a preparation that %s is not saved", async (_, files) => {
    const { repo, prepare, hits } = await project({ cache_max_mb: 1 });
    await (await prepare(files(repo))).release();
    expect(await hits()).toBe(false);
  });

  test("a hit has the by-products, the empty folders and what was put into the home", async () => {
    const { repo, prepare, open } = await project({ copy: ["certs"] });
    repo.write({ "certs/test.pem": "x" });
    const made = [
      "node_modules/a",
      "app.egg-info/PKG-INFO",
      "../tmp/home/.cache/tool/bin",
      "../tmp/home/.cargo/crate",
    ];
    const files = [...made, "../tmp/home/.npm/_cacache/copy"];
    const first = await prepare(
      `mkdir -p out/empty certs/more; for f in ${files.join(" ")}; do mkdir -p $(dirname $f); echo x > $f; done`,
    );
    expect(first.obstacle).toBe(undefined);
    await first.release();
    const { cache, path } = await open();
    expect(await cache.restore()).toBe(true);
    const present = [...files, "out/empty", "certs/more"].filter((name) => fs.existsSync(join(path, name)));
    expect(present).toEqual([...made, "out/empty", "certs/more"]);
  });

  test.each([
    ["echo y >> certs/test.pem", "changes to certs/test.pem"],
    ["rm certs/test.pem", "changes to certs/test.pem"],
    ["echo y > certs/made.pem", "also made certs/made.pem"],
    ["echo [hooks] >> .git/config", "changes to .git/config"],
    ["git show HEAD:packages/app/main.js > node_modules/main.js", "through git"],
  ])("a preparation that runs `%s` is not saved", async (script, reason) => {
    const { repo, prepare } = await project({ copy: ["certs"] });
    repo.write({ "certs/test.pem": "x" });
    expect((await prepare(`mkdir node_modules; ${script}`)).obstacle).toContain(reason);
  });

  test("whatever preparation read, listed or may have looked for decides, though no key file names it", async () => {
    const script = `mkdir node_modules; . tools/lib.sh; ls plugins > node_modules/plugins; ln data.txt node_modules/data
      if [ -f packages/extra.js ]; then exit 1; fi`;
    const unread = {
      "tools/lib.sh": "",
      "plugins/a.js": "a",
      "data.txt": "data",
      "src/a.js": "b",
      "README.md": "c",
    };
    const { prepare, propose, hits } = await project({}, { ...unread, "tools/run.sh": script });
    await (await prepare("sh tools/run.sh")).release();
    const served = async (paths) => {
      const found = [];
      for (const path of paths) if (await hits(await propose({ [path]: "new" }))) found.push(path);
      return found;
    };
    const noticed = [
      "tools/run.sh",
      "tools/lib.sh",
      "data.txt",
      "plugins/b.js",
      "packages/extra.js",
      ".npmrc",
      "binding.gyp",
    ];
    expect(await served(noticed)).toEqual([]);
    const unnoticed = ["plugins/a.js", "src/a.js", "src/b.json", "README.md", "other.js", "docs/new.md"];
    expect(await served(unnoticed)).toEqual(unnoticed);
  });

  test("a file that was copied without a trace of reading decides too", async () => {
    const { prepare, propose, hits } = await project();
    await (await prepare({ "node_modules/clone.js": "1\n" })).release();
    expect(await hits(await propose({ "packages/app/main.js": "2\n" }))).toBe(false);
  });

  test("where reads cannot be watched, only a plain install is cached, and it outlasts a change of source", async () => {
    const { open, propose } = await project();
    const rulesOn = async (files, commands) => {
      const commit = await propose(files);
      const spec = { digest: "", commands, outputs: [], key_files: [] };
      return cacheRules(await open(commit, { commands }), commit, spec);
    };
    const install = [["npm", "ci"]];
    const basis = await (await rulesOn({ "a.js": "1" }, install)).basisOf(undefined);
    expect(await (await rulesOn({ "a.js": "2" }, install)).serves(basis)).toBe(true);
    expect(await (await rulesOn({ "a.js": "1", ".npmrc": "" }, install)).serves(basis)).toBe(false);
    const hooked = { "package.json": '{"scripts": {"postinstall": "node a.js"}}' };
    for (const rules of [await rulesOn(hooked, install), await rulesOn({ "a.js": "1" }, [["make", "deps"]])])
      await expect(rules.basisOf(undefined)).rejects.toThrow("noatime");
  });

  test("key files may be written with braces", async () => {
    const { prepare, propose, hits } = await project();
    const spec = { key_files: ["lock{,-b}.json"] };
    await (await prepare(INSTALLED, spec)).release();
    expect([await hits(undefined, spec), await hits(await propose({ "lock.json": "2\n" }), spec)]).toEqual([
      true,
      false,
    ]);
  });

  test("on a hit, what preparation read is as old as it was, and git finds it unchanged", async () => {
    const { repo, prepare, propose, open } = await project({ recycle: false }, { "crlf.txt": "a\r\n" });
    // Git never finds such a file equal to its blob.
    repo.write({ ".git/info/attributes": "crlf.txt text\n" });
    const first = await prepare("mkdir node_modules; cat lock.json crlf.txt > node_modules/x");
    const { mtimeMs } = fs.statSync(first.files.path("node_modules/x"));
    await first.release();
    const second = await open(await propose({ "other.js": "" }));
    expect(await second.cache.restore()).toBe(true);
    expect(fs.statSync(second.files.path("lock.json")).mtimeMs).toBeLessThan(mtimeMs);
    expect([await second.changedPaths(), second.files.git("diff-files", "lock.json")]).toEqual([[], ""]);
  });

  test("an entry is not used when a day old, and a fresh run drops it", async () => {
    const { prepare, hits, open } = await project();
    await (await prepare()).release();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 25 * 3600_000 });
    expect(await hits().finally(() => vi.useRealTimers())).toBe(false);
    expect(await hits()).toBe(true);
    expect(await (await open(undefined, {}, { fresh: true })).cache.restore()).toBe(false);
    expect(await hits()).toBe(false);
  });

  test("an entry that has lost a file is a miss, and can be saved again", async () => {
    const { prepare, hits, store } = await project({ recycle: false });
    await (await prepare()).release();
    const entries = join(store.home, "preparations");
    fs.rmSync(join(entries, fs.readdirSync(entries)[0], "0/left/index.js"));
    await (await prepare()).release();
    expect(await hits()).toBe(true);
  });

  test("of concurrent savers, each saves whole", async () => {
    const { open } = await project();
    const runs = await Promise.all([open(), open()]);
    const saves = await Promise.all(runs.map(({ cache }) => cache.watch()));
    for (const [index, { files }] of runs.entries())
      files.write({ "node_modules/a": `${index}`, "node_modules/b": `${index}` });
    await Promise.all(saves.map((save) => save()));
    await Promise.all(runs.map((run) => run.release()));
    const { cache, files } = await open();
    expect([await cache.restore(), files.read("node_modules/a")]).toEqual([
      true,
      files.read("node_modules/b"),
    ]);
  });

  test("the least recently used entry makes room, and gc removes the rest", async () => {
    const { prepare, hits, store } = await project({ cache_max_mb: 1 });
    const files = { "node_modules/big": Buffer.alloc(400_000, 1) };
    for (const digest of ["a", "b"]) await (await prepare(files, { digest })).release();
    await hits(undefined, { digest: "a" });
    await (await prepare(files, { digest: "c" })).release();
    expect([await hits(undefined, { digest: "a" }), await hits(undefined, { digest: "b" })]).toEqual([
      true,
      false,
    ]);
    await collectWorktrees(store.home, { idle: true });
    expect((await worktreeUsage(store.home)).cache_bytes).toBeLessThan(10_000);
  });

  test.skipIf(lacks("python3", "-c", "import venv"))(
    "a virtual environment runs the code of the worktree that it is restored to",
    async () => {
      const { open, prepare, propose } = await project();
      const spec = { outputs: [".venv"] };
      const install = `python3 -m venv --without-pip .venv
      echo "$PWD/packages/app" > "$(echo .venv/lib/*/site-packages)/app.pth"
      printf '#!%s\nimport sys, lib\nprint(sys.prefix, lib.__file__)\n' "$PWD/.venv/bin/python" > .venv/bin/tool
      chmod 555 .venv/bin/tool; ln -s "$PWD/lock.json" .venv/lock`;
      await prepare(install, spec);

      const { cache, files } = await open(await propose({ "packages/app/lib.py": "" }), spec);
      expect(await cache.restore()).toBe(true);
      const printed = execFileSync(files.path(".venv/bin/tool"), { encoding: "utf8" });
      expect(printed).toBe(`${files.path(".venv")} ${files.path("packages/app/lib.py")}\n`);
      expect(fs.realpathSync(files.path(".venv/lock"))).toBe(files.path("lock.json"));
    },
  );
});
