import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { collectWorktrees, worktreeUsage } from "../../src/worktree/pool/collect.ts";
import { lacks } from "../support/programs.ts";
import { RECYCLES, createRepo, fingerprint } from "../support/repo.ts";
import { worktreesOf } from "./support.ts";

const profileOf = ({ argv, outputs = ["node_modules"], key_files = ["lock.json"] }) => ({
  preparation: [{ name: "install", argv }],
  validation: [{ name: "check", argv: ["true"] }],
  cache: { outputs, key_files },
});
const NPM = { argv: ["npm", "ci"] };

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
  const open = (commit?, spec = {}, options = {}) =>
    worktrees.cached(commit, profileOf({ ...NPM, ...spec }), options);
  /** `work` is the files that preparation makes, or its script. */
  const prepare = async (work: any = INSTALLED, spec = {}) => {
    const worktree = await open(undefined, spec);
    expect(await worktree.cache.restore()).toBe(false);
    fs.mkdirSync(join(worktree.tempDir, "home"));
    const views = [];
    const obstacle = await worktree.cache.fill(async (view) => {
      views.push(view);
      if (typeof work !== "string") return (worktree.files.write(work), "passed");
      return spawnSync("sh", ["-ec", work], { cwd: worktree.path }).status === 0 ? "passed" : "failed";
    });
    return { ...worktree, obstacle, views };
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
    expect(await hits(undefined, { argv: ["npm", "install"] })).toBe(false);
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
    ["changes a file of its key", () => ({ ...INSTALLED, "lock.json": "generated\n" })],
    ["is larger than the cap", () => ({ "node_modules/big": Buffer.alloc(2 << 20, 1) })],
  ])("a preparation that %s is not saved", async (_, files) => {
    const { repo, prepare, hits } = await project({ cache_max_mb: 1 });
    await (await prepare(files(repo))).release();
    expect(await hits()).toBe(false);
  });

  test("a hit has all that was made, the empty folders and what was put into the home", async () => {
    const { repo, prepare, open } = await project({ copy: ["certs"] });
    repo.write({ "certs/test.txt": "x" });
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
    ["echo y >> certs/test.txt", "changes to certs/test.txt"],
    ["rm certs/test.txt", "changes to certs/test.txt"],
    ["echo [hooks] >> .git/config", "fails with only the files of its key"],
    ["test -e packages/app/main.js", "fails with only the files of its key"],
  ])("a preparation that runs `%s` is not saved", async (script, reason) => {
    const { repo, prepare } = await project({ copy: ["certs"] });
    repo.write({ "certs/test.txt": "x" });
    expect((await prepare(`mkdir node_modules; ${script}`)).obstacle).toContain(reason);
  });

  test("a package manager sees the manifests and nothing else, and runs once", async () => {
    const { prepare } = await project({}, { ".npmrc": "", "README.md": "" });
    const { files, views } = await prepare(
      "mkdir node_modules; find . -type f | LC_ALL=C sort > ../seen; mv ../seen node_modules",
    );
    expect(files.read("node_modules/seen")).toBe("./.npmrc\n./lock.json\n./packages/app/package.json\n");
    expect([views, files.read("README.md")]).toEqual([["key"], ""]);
  });

  test("a script that does without a file in silence runs on the whole tree from then on", async () => {
    const { prepare } = await project({}, { "plugins/a.js": "" });
    const work = "mkdir node_modules; echo plugins/* > node_modules/list";
    for (const views of [["key", "whole"], ["whole"]]) {
      const prepared = await prepare(work, { argv: ["install"] });
      expect(prepared).toMatchObject({ views, obstacle: expect.stringContaining("node_modules/list") });
      expect(prepared.files.read("node_modules/list")).toBe("plugins/a.js\n");
    }
  });

  test("a script's key has the files that it names, and the name of each that is not plainly source", async () => {
    const script =
      "mkdir node_modules; if [ -f extra.js ]; then exit 1; fi; wc -c < data.txt > node_modules/size";
    const { prepare, propose, hits } = await project(
      {},
      { "run.sh": script, "data.txt": "", "other.json": "" },
    );
    const spec = { argv: ["sh", "run.sh"] };
    await (await prepare("sh run.sh", spec)).release();
    const served = [];
    for (const path of ["run.sh", "data.txt", "extra.js", ".toolrc", "other.json", "src/new.js", "new.md"])
      if (await hits(await propose({ [path]: "new" }), spec)) served.push(path);
    expect(served).toEqual(["other.json", "src/new.js", "new.md"]);
  });

  test.each([
    [["sh", "-c", "cat src/* | cksum"], {}],
    [["sh", "run.sh"], { "run.sh": "find . -name '*.js' | xargs grep -L TODO" }],
    [["npm", "run", "sum:all"], { "package.json": '{"scripts": {"sum:all": "cksum src/*"}}' }],
  ])("%j misses after an edit to a source that it finds by a glob", async (argv, files) => {
    const { prepare, propose, hits } = await project({}, { "src/a.js": "1", ...files });
    await (await prepare(INSTALLED, { argv })).release();
    expect(await hits(await propose({ "src/a.js": "2" }), { argv })).toBe(false);
    expect(await hits(await propose({ "new.md": "2" }), { argv })).toBe(true);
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
    const spec = { key_files: ["lock.json", "crlf.txt"] };
    const first = await prepare("mkdir node_modules; cat lock.json crlf.txt > node_modules/x", spec);
    const { mtimeMs } = fs.statSync(first.files.path("node_modules/x"));
    await first.release();
    const second = await open(await propose({ "other.js": "" }), spec);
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
    await Promise.all(
      runs.map(({ cache, files }, index) =>
        cache.fill(
          async () => (files.write({ "node_modules/a": `${index}`, "node_modules/b": `${index}` }), "passed"),
        ),
      ),
    );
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
    for (const name of ["a", "b"]) await (await prepare(files, { key_files: [name] })).release();
    await hits(undefined, { key_files: ["a"] });
    await (await prepare(files, { key_files: ["c"] })).release();
    expect([
      await hits(undefined, { key_files: ["a"] }),
      await hits(undefined, { key_files: ["b"] }),
    ]).toEqual([true, false]);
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
