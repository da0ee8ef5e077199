import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { collectWorktrees, worktreeUsage } from "../../src/worktree/pool/collect.ts";
import { listSlots } from "../../src/worktree/pool/slots.ts";
import { createRepo, fingerprint, writeFiles } from "../support/repo.ts";
import { contentOf, worktreesOf } from "./support.ts";

const FILES = {
  ".gitignore": "build/\n*.o\n",
  "package.json": "{}\n",
  "top.txt": "top\n",
  "keep.txt": "keep\n",
  "a/same.txt": "aaa\n",
  "b/same.txt": "bbb\n",
};

const PREPARATION = {
  digest: "1",
  commands: [["sh", "tools/setup.sh"]],
  outputs: [],
  key_files: ["deps/{a,b}.txt"],
};

const sh = (script, cwd) => execFileSync("sh", ["-ec", script], { cwd, stdio: "pipe", encoding: "utf8" });

describe.skipIf(process.platform === "win32")("a warm worktree", () => {
  test.each([[undefined], [[]]])(
    "resets tracked files and keeps ignored ones (protected: %j)",
    async (protected_paths) => {
      const repo = createRepo(FILES);
      writeFiles(repo.outside, { "precious/same.txt": "mine\n" });
      const precious = join(repo.outside, "precious");
      const before = [repo.fingerprint(), fingerprint(precious)];
      const { warm } = await worktreesOf(repo);
      let worktree = await warm(undefined, {}, { protected_paths });
      const { path } = worktree;
      const { mtimeMs } = fs.statSync(join(path, "keep.txt"));
      sh("mkdir build ../tmp/home ../tmp/t; echo 1 > build/out; echo 2 > ../tmp/home/cache", path);
      for (const script of [
        "true",
        "echo TOP > top.txt; echo x > new.txt; mkdir -p new/deep; echo x > a/new.txt",
        "cp -p top.txt t; echo TOP > top.txt; touch -r t top.txt; chmod +x a/same.txt",
        "git update-index --assume-unchanged top.txt; echo x > top.txt; git init -q nested",
        "echo 'hidden.txt' > .gitignore; echo x > hidden.txt",
        "mv a c; mv b a; mv c b",
        "rm top.txt; mkdir top.txt; echo x > top.txt/x",
        `rm -r a .git; ln -s ${precious} a; ln -s ${repo.root}/.git .git`,
      ]) {
        sh(script, path);
        await worktree.release();
        worktree = await warm(undefined, {}, { protected_paths });
        expect(worktree.path, script).toBe(path);
        const { build, "build/out": out, ...rest } = contentOf(path);
        expect([rest, Boolean(build && out)], script).toEqual([contentOf(repo.root), true]);
        expect(worktree.files.git("status", "--porcelain"), script).toBe("");
      }
      expect(fs.statSync(join(path, "keep.txt")).mtimeMs).toBe(mtimeMs);
      expect(fs.readdirSync(worktree.tempDir, { recursive: true })).toEqual(["home", "t", "home/cache"]);
      expect([repo.fingerprint(), fingerprint(precious)]).toEqual(before);
    },
  );

  test("follows commits, also onto a file that a command made, and snapshots what a command changed", async () => {
    const { warm, propose, changes } = await worktreesOf(createRepo(FILES));
    const first = await warm();
    sh("echo 1 > made.txt; echo 1 > main.o; echo TOP > top.txt; rm a/same.txt", first.path);
    expect(await changes(await first.capture())).toEqual(["D a/same.txt", "A made.txt", "M top.txt"]);
    await first.release();
    const second = await warm(await propose({ "made.txt": "2\n", "main.o": "2\n" }));
    expect([second.path, second.files.read("made.txt"), second.files.read("main.o")]).toEqual([
      first.path,
      "2\n",
      "2\n",
    ]);
    expect(await second.changedPaths()).toEqual([]);
  });

  test("is prepared again only when an input changes, what it made is gone, or it is to be fresh", async () => {
    const { warm, propose, changes } = await worktreesOf(createRepo(FILES));
    const prepares = async (commit?, options = {}, script = "true", passes = true) => {
      const worktree = await warm(commit, { preparation: () => PREPARATION, ...options });
      let ran = false;
      const run = async () => ((ran = true), worktree.files.write({ "installed/x": "x" }), passes);
      expect(await worktree.prepare(run)).toBe(passes);
      expect([worktree.needsPreparation, worktree.files.read("installed/x")]).toEqual([ran, "x"]);
      if (passes) expect(await changes(await worktree.capture())).not.toContain("A installed/x");
      sh(script, worktree.path);
      await worktree.release();
      return ran;
    };
    expect(await prepares(undefined, {}, "true", false)).toBe(true);
    expect([await prepares(), await prepares(), await prepares(await propose({ "top.txt": "x" }))]).toEqual([
      true,
      false,
      false,
    ]);
    for (const input of ["package.json", "sub/.npmrc", "deps/b.txt", "tools/setup.sh"]) {
      expect(await prepares(await propose({ [input]: "new" })), input).toBe(true);
      expect(await prepares(), input).toBe(true);
    }
    for (const script of ["rm -r installed", "echo installed-more > package.json"]) {
      expect([await prepares(undefined, {}, script), await prepares()], script).toEqual([false, true]);
    }
    expect(await prepares(undefined, { fresh: true })).toBe(true);
    expect(await prepares(undefined, { preparation: () => ({ ...PREPARATION, digest: "2" }) })).toBe(true);
  });

  test("holds no protected file by path or in git, and does not show them as deleted", async () => {
    const repo = createRepo({ ...FILES, "old.txt": "SECRET history\n" });
    fs.rmSync(repo.path("old.txt"));
    repo.commit({ ".env": "SECRET 1\n", "a/private/x": "SECRET 2\n", "a/é.pem": "SECRET 3\n" });
    repo.write({ "certs/a.key": "SECRET 4\n", "certs/readme": "open\n", "keys/b.key": "SECRET 5\n" });
    const { warm, propose, changes } = await worktreesOf(repo, { copy: ["certs", "keys"] });
    for (const texts of [{}, { "top.txt": "new\n", "b/.env": "SECRET 6\n" }, { ".env": "SECRET 7\n" }, {}]) {
      const free = await warm(await propose(texts), {}, { protected_paths: ["private/"] });
      const readable = sh("cat $(find . -type f); git cat-file --batch-all-objects --batch", free.path);
      expect(readable).not.toContain("SECRET");
      expect(free.withheld).toEqual(expect.arrayContaining([".env", "a/é.pem", "certs/a.key"]));
      expect(free.files.read("certs/readme")).toBe("open\n");
      sh("echo KEEP > keep.txt", free.path);
      expect(free.files.git("diff")).toContain("-keep\n+KEEP");
      const expected = [...Object.keys(texts), "keep.txt"].sort();
      expect((await changes(await free.capture())).map((line) => line.slice(2))).toEqual(expected);
      await free.release();
    }
  });

  test("leaves out the protected files of a submodule too", async () => {
    const library = createRepo({ "lib.txt": "lib\n", ".env": "SECRET\n" });
    const repo = createRepo(FILES);
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib");
    repo.commit();
    const { warm, changes } = await worktreesOf(repo);
    for (const round of [1, 2]) {
      const free = await warm();
      const readable = sh(
        "cat $(find . -type f); git cat-file --batch-all-objects --batch",
        free.files.path("lib"),
      );
      expect([readable.includes("SECRET"), free.files.read("lib/lib.txt")]).toEqual([false, "lib\n"]);
      expect(await changes(await free.capture())).toEqual([]);
      free.files.write({ "lib/lib.txt": `${round}` });
      await free.release();
    }
  });

  test("is never shared, never given to a validation, and kept within its limits", async () => {
    const { warm, acquire, store } = await worktreesOf(createRepo(FILES));
    const five = await Promise.all([warm(), warm(), warm(), warm(), warm()]);
    await Promise.all(five.map((worktree) => worktree.release()));
    expect(listSlots(store.home).map(({ holder }) => holder)).toEqual(Array(4).fill("warm"));
    const validation = await acquire();
    expect(new Set([...five, validation].map(({ path }) => path)).size).toBe(6);
    await validation.release();

    const grown = await warm(undefined, {}, { warm_max_mb: 1 });
    grown.files.write({ "big.o": randomBytes(64 << 20) });
    await grown.release();
    expect([fs.existsSync(grown.path), (await worktreeUsage(store.home)).idle_bytes < 1 << 20]).toEqual([
      false,
      true,
    ]);
    await collectWorktrees(store.home, { idle: true });
    expect(listSlots(store.home)).toEqual([]);
  });

  test("whose owner is killed is collected, and not used again", async () => {
    const { warm, store } = await worktreesOf(createRepo(FILES));
    const first = await warm();
    await first.release();
    const slots = new URL("../../src/worktree/pool/slots.ts", import.meta.url).href;
    const script = `import * as s from "${slots}"; s.claimSlot(s.listSlots(process.argv[1])[0]); console.log(); process.stdin.resume();`;
    const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, store.home]);
    onTestFinished(() => void owner.kill());
    await once(owner.stdout, "data");
    owner.kill("SIGKILL");
    await once(owner, "exit");
    const second = await warm();
    await second.release();
    expect([fs.existsSync(first.path), fs.existsSync(second.path)]).toEqual([false, true]);
  });
});
