import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { checkoutBytes } from "../../../src/base/git/filters.ts";
import { openPrivateStore } from "../../../src/base/git/private-store.ts";
import { openRepository } from "../../../src/base/git/repository.ts";
import { createRepo, scratch } from "../../support/repo.ts";

const ATTRIBUTES = `*.crlf eol=crlf
*.id ident
*.wide working-tree-encoding=UTF-16LE
*.loud filter=loud
`;
const FILES = {
  ".gitattributes": ATTRIBUTES,
  "a.crlf": "one\ntwo\n",
  "dir/with space.id": "$Id$\n",
  "c.wide": { text: "é\n", encoding: "utf16le" },
  "d.loud": "no newline",
  empty: "",
  blank: "\n\n",
  " leading.crlf": "x\n",
};

async function open() {
  const repo = createRepo(FILES, { config: { "filter.loud.smudge": "sed s/no/NEVER/" } });
  const entry = (path) => ({ path, mode: "100644", oid: repo.git("rev-parse", `HEAD:${path}`) });
  return { repo, entry, store: await openPrivateStore(scratch(), await openRepository(repo.root)) };
}

test("files are converted as git's own checkout converts them", async () => {
  const { repo, entry, store } = await open();
  const all = Object.keys(FILES).slice(1);
  for (const path of all) rmSync(repo.path(path));
  repo.git("checkout", ".");
  expect(repo.read("d.loud")).toBe("NEVER newline");
  for (const paths of [all, all.slice(0, -1), ["empty"], []]) {
    const expected = new Map(paths.map((path) => [path, readFileSync(repo.path(path))]));
    expect(await checkoutBytes(store, paths.map(entry), scratch())).toEqual(expected);
  }
});

test.each([0, 1, 2])("a missing object at place %i is an error", async (place) => {
  const { entry, store } = await open();
  const lost = { path: "lost", mode: "100644", oid: "1".repeat(40) };
  const entries = [entry("a.crlf"), entry("blank")].toSpliced(place, 0, lost);
  await expect(checkoutBytes(store, entries, scratch())).rejects.toThrow("missing");
});
