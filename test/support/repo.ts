import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { onTestFinished } from "vitest";
import { datesEveryWrite } from "../../src/worktree/seal.ts";

/** Whether worktrees are recycled in the scratch folders. They are not on tmpfs, which a sandbox has for /tmp. */
export const RECYCLES = datesEveryWrite(tmpdir());

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "patchgate-test-")));
  // Windows cannot remove a database that this process has open.
  if (process.platform !== "win32") {
    // A runner may still be writing. Unlike `rmSync`, this lists the folder again for each retry.
    onTestFinished(() => fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  }
  return folder;
}

/** A file is a string, a Buffer, `{text, encoding?, executable?}` or `{symlink}`. */
export function writeFiles(root, files) {
  for (const [path, file] of Object.entries<any>(files)) {
    const target = join(root, path);
    fs.mkdirSync(dirname(target), { recursive: true });
    if (file.symlink) fs.symlinkSync(file.symlink, target);
    else
      fs.writeFileSync(target, file.text ?? file, {
        encoding: file.encoding,
        mode: file.executable ? 0o755 : 0o644,
      });
  }
}

/** Newer versions of Node follow links in a recursive `readdir`. */
function entriesBelow(folder) {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) => [entry, ...(entry.isDirectory() ? entriesBelow(join(folder, entry.name)) : [])]);
}

/** Every name, mode and byte below a folder. */
export function fingerprint(root) {
  const entries = entriesBelow(root).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    const content = entry.isSymbolicLink()
      ? fs.readlinkSync(path)
      : entry.isFile()
        ? fs.readFileSync(path)
        : "";
    const digest = createHash("sha1").update(content).digest("hex");
    return [relative(root, path), `${fs.lstatSync(path).mode.toString(8)} ${digest}`];
  });
  return Object.fromEntries(entries);
}

export function repoAt(root) {
  const raw = (...args) =>
    execFileSync("git", args, {
      cwd: root,
      stdio: "pipe",
      maxBuffer: 1 << 28,
      env: { ...process.env, GIT_OPTIONAL_LOCKS: "0" },
    });
  const git = (...args) =>
    raw(...args)
      .toString()
      .trimEnd();
  return {
    root,
    /** The scratch folder that holds the repository, so that an escape stays inside the test. */
    outside: dirname(root),
    git,
    raw,
    head: () => git("rev-parse", "HEAD"),
    path: (path) => join(root, path),
    read: (path) => fs.readFileSync(join(root, path), "utf8"),
    write: (files) => writeFiles(root, files),
    commit(files = {}, message = "Change") {
      writeFiles(root, files);
      git("add", "--all", "--force");
      git("commit", "--quiet", "--allow-empty", "-m", message);
      return git("rev-parse", "HEAD");
    },
    fingerprint: () => fingerprint(root),
  };
}

/** A real repository with one commit of `files`, or an unborn one when `files` is null. */
export function createRepo(files: any = { "f.txt": "a\nb\nc\n" }, { init = [], config = {} }: any = {}) {
  const repo = repoAt(join(scratch(), "app"));
  fs.mkdirSync(repo.root);
  repo.git("init", "--quiet", "--template=", ...init);
  for (const [key, value] of Object.entries(config)) repo.git("config", key, value);
  if (files) repo.commit(files, "Start");
  return repo;
}
