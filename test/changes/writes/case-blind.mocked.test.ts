// The journal on a file system that ignores case and keeps it, as those of macOS and Windows do.
import { expect, test, vi } from "vitest";
import { digestOf, readTargets } from "../../../src/changes/writes/disk.ts";
import * as swap from "../../../src/changes/writes/journal/swap.ts";
import { fingerprint, scratch, writeFiles } from "../../support/repo.ts";

const disk = vi.hoisted(() => ({ root: "\0", changesLeft: Infinity }));

vi.mock("node:fs", async (original) => {
  const fs: any = await original();
  const spelt = (path) =>
    typeof path !== "string" || !path.startsWith(`${disk.root}/`)
      ? path
      : path
          .slice(disk.root.length + 1)
          .split("/")
          .reduce((folder, name) => {
            const names = fs.existsSync(`${folder}/`) ? fs.readdirSync(folder) : [];
            return `${folder}/${names.find((one) => one.toLowerCase() === name.toLowerCase()) ?? name}`;
          }, disk.root);
  const blind = (name, isChange) => [
    `${name}Sync`,
    (...args) => {
      if (isChange && disk.changesLeft-- <= 0) throw new Error("The process has died.");
      return fs[`${name}Sync`](...args.map(spelt));
    },
  ];
  return {
    ...fs,
    ...Object.fromEntries([
      ..."lstat stat exists readFile readdir writeFile chmod chown rm"
        .split(" ")
        .map((name) => blind(name, false)),
      ..."link copyFile rename unlink mkdir rmdir".split(" ").map((name) => blind(name, true)),
    ]),
  };
});

test("renames of case only are made, or undone from any point", async () => {
  const [OLD, NEW] = [
    { readme: "1\n", "lib/a": "a\n" },
    { README: "2\n", "Lib/a": "a\n" },
  ];
  const [wanted, root] = [scratch(), scratch()];
  writeFiles(wanted, NEW);
  writeFiles(root, OLD);
  const before = fingerprint(root);
  const replacements = [
    ...Object.entries(NEW).map(([path, text]) => ({
      path,
      from: null,
      to: Buffer.from(text),
      permissions: 0o644,
    })),
    ...Object.entries(OLD).map(([path, text]) => ({ path, from: Buffer.from(text), to: null })),
  ];
  const swaps = replacements.map(({ path, from, to }) => ({
    path,
    before: from && digestOf(from),
    after: to && digestOf(to),
  }));
  const site: any = { root, scratch: scratch(), intent: { token: "t", swaps, folders: [], staged: true } };
  disk.root = root;
  expect(readTargets(root, ["README"]).get("README")).not.toBeNull();
  expect(readTargets(root, ["README", "readme"]).get("README")).toBeNull();

  let deaths = 0;
  for (; ; deaths++) {
    swap.stageFiles(site, replacements, new Set());
    disk.changesLeft = deaths;
    const isDone = await (async () => swap.swapFiles(site, () => {}).length === 0)().catch(() => false);
    disk.changesLeft = Infinity;
    if (isDone) break;
    expect(swap.conflictingPaths(site)).toEqual([]);
    swap.undoSwaps(site);
    swap.undoSwaps(site);
    await swap.removeTemporaryFiles(site);
    expect(fingerprint(root), `after ${deaths} changes`).toEqual(before);
    expect(deaths).toBeLessThan(20);
  }
  await swap.removeTemporaryFiles(site);
  expect([deaths > 5, fingerprint(root)]).toEqual([true, fingerprint(wanted)]);
});
