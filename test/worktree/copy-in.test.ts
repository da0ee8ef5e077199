import { existsSync, realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { worktreeSettingsSchema } from "../../src/worktree/settings.ts";
import { createRepo } from "../support/repo.ts";
import { worktreesOf } from "./support.ts";

test("the listed files are private copies that stay out of the snapshot and the pool", async () => {
  const repo = createRepo({ ".gitignore": ".env\n", "gen/tracked.txt": "committed\n" });
  repo.write({
    ".env": "A=1\n",
    "gen/tracked.txt": "dirty\n",
    "gen/deep/x.txt": "x\n",
    "gen/mine.txt": "mine\n",
    "gen/back": { symlink: repo.path("gen/tracked.txt") },
    "gen/shared": { symlink: "../../shared.txt" },
    "../shared.txt": "shared\n",
    "apps/web/site.local": "w\n",
    "unlisted.txt": "u\n",
  });
  const { acquire, propose, changes } = await worktreesOf(repo);
  const copy = ["./.env", "gen/", "**/*.local", "none-*"];
  const worktree = await acquire(await propose({ "gen/mine.txt": "proposed\n" }), { copy });
  const { read, path, write } = worktree.files;
  const paths = [
    ".env",
    "gen/deep/x.txt",
    "apps/web/site.local",
    "gen/shared",
    "gen/tracked.txt",
    "gen/mine.txt",
  ];
  expect(paths.map(read)).toEqual(["A=1\n", "x\n", "w\n", "shared\n", "committed\n", "proposed\n"]);
  expect(realpathSync(path("gen/back"))).toBe(path("gen/tracked.txt"));
  expect(existsSync(path("unlisted.txt"))).toBe(false);

  write({ ".env": "A=2\n", "gen/deep/x.txt": "y\n", "gen/written.txt": "new\n" });
  expect(await changes(await worktree.capture())).toEqual(["A gen/mine.txt", "A gen/written.txt"]);
  await worktree.release();
  expect([repo.read(".env"), existsSync(path(".env"))]).toEqual(["A=1\n", false]);
});

test("a listed file that is missing is named", async () => {
  const { acquire } = await worktreesOf(createRepo());
  await expect(acquire(undefined, { copy: [".env"] })).rejects.toThrow(
    /^\.env, which `worktrees\.copy` names/,
  );
});

test.each(["", ".", "../x", "/etc/x", "~/x", "a/../../x", ".git/config", "C:/x", "a\\b"])(
  "%j is refused",
  (path) => {
    expect(worktreeSettingsSchema.safeParse({ copy: [path] }).error?.message).toContain(
      "below the repository",
    );
  },
);
