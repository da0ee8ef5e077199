import { join } from "node:path";
import { changedBetween } from "../../base/git/diff.ts";
import { type PrivateStore, treeish } from "../../base/git/private-store.ts";
import { readHead } from "../../base/git/repository.ts";
import { openCheckout, readDifferences } from "../../reading/checkout.ts";
import { stampOf, statsOf } from "../../validation/inputs/stamps.ts";

interface Look {
  head: string;
  /** A file that was dirty already shows a further edit only in its times. */
  dirty: Map<string, string>;
}

/** Notes the user's checkout, and returns a function that names the unignored paths changed since. It only reads. */
export async function watchCheckout(store: PrivateStore): Promise<() => Promise<string[]>> {
  const before = await look(store);
  return async () => {
    const after = await look(store);
    const committed = await changedBetween(store.repository, before.head, after.head);
    const touched = [...before.dirty.keys(), ...after.dirty.keys()].filter(
      (path) => before.dirty.get(path) !== after.dirty.get(path),
    );
    return [...new Set([...committed, ...touched])].sort();
  };
}

/** It does not heed the run's signal: what an interrupted agent changed must be reported too. */
async function look(store: PrivateStore): Promise<Look> {
  const repository = { ...store.repository, head: await readHead(store.repository) };
  await using checkout = await openCheckout({ ...store, repository });
  const signal = new AbortController().signal;
  const differences = await readDifferences(checkout, { paths: [], untracked: "all", signal });
  const dirty = differences.map(({ path, state, staged }): [string, string] => [
    path,
    `${state} ${staged} ${stampOf(statsOf(join(repository.root, path), { follow: false }))}`,
  ]);
  return { head: treeish(repository, repository.head), dirty: new Map(dirty) };
}
