// Every kind of step, followed by every pair of things that an owner can do to the files it named.
import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { parentFolders } from "../../../src/base/paths.ts";
import { filesOnDisk, linesOf } from "./owner.ts";
import { applyApproved, steps } from "./steps-support.ts";
import { AT, openWork, rebasing } from "./support.ts";

const textOf = (name) => Array.from({ length: 12 }, (_, line) => `${name} ${line}\n`).join("");
const FILES = Object.fromEntries(["a", "b", "dir/c", "other"].map((path) => [path, textOf(path)]));

/** What the owner does to the path that a file has left. */
const AT_ORIGIN = {
  nothing() {},
  restores: (repo, path) => repo.git("restore", path),
  "writes a file": (repo, path) => put(repo, path),
  "makes a folder": (repo, path) => put(repo, `${path}/notes`),
  "makes its folder a file": (repo, path) => path.includes("/") && put(repo, dirname(path)),
};
/** The same for the path that it has reached. */
const AT_DESTINATION = {
  nothing() {},
  edits: (repo, path) => isFile(repo, path) && repo.write({ [path]: `${repo.read(path)}mine, added\n` }),
  "edits and renames"(repo, path) {
    if (!isFile(repo, path)) return;
    AT_DESTINATION.edits(repo, path);
    renameSync(repo.path(path), repo.path("renamed"));
  },
};

function isFile(repo, path) {
  return existsSync(repo.path(path)) && statSync(repo.path(path)).isFile();
}

function put(repo, path) {
  for (const each of [...parentFolders(path), path]) if (isFile(repo, each)) rmSync(repo.path(each));
  rmSync(repo.path(path), { recursive: true, force: true });
  mkdirSync(dirname(repo.path(path)), { recursive: true });
  repo.write({ [path]: `mine, in ${path}\n` });
}

const pairs = Object.keys(AT_ORIGIN).flatMap((first) =>
  Object.keys(AT_DESTINATION).map((second) => [first, second]),
);

describe.each(["dir/c>x", "dir/c>", "dir/c>a a>dir/c", "a> dir/c>a", "dir/c>dir/c/index", "dir/c>x a>dir"])(
  "after %s",
  (text) => {
    test.each(pairs)(
      "REVERT keeps what the owner did: %s at the origin, %s at the destination",
      async (first, second) => {
        const { repo, gate, submit } = await openWork({ approval: "word" }, FILES);
        const owner_steps = steps(text);
        const { task_id } = await submit({ other: `model\n${FILES.other}` }, { owner_steps });
        await applyApproved(gate, task_id);
        const { path, to } = owner_steps.find((step) => step.path === "dir/c");
        if (to) AT_DESTINATION[second](repo, to);
        AT_ORIGIN[first](repo, path);
        repo.git("add", "--intent-to-add", "--ignore-removal", ".");
        const onDisk = () => filesOnDisk(repo).flatMap((file) => linesOf(repo.read(file)));
        const before = onDisk().filter((line) => line !== "model");

        const rebased = await gate.call(...rebasing(task_id, AT));
        repo.git("reset", "-q");
        await gate.revert(rebased.task_id);
        expect(onDisk()).toEqual(expect.arrayContaining(before));
        expect(repo.read("other")).toBe(FILES.other);
      },
    );
  },
);
