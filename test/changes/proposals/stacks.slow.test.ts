import { expect, test } from "vitest";
import { AT, committing, lines, listed, openWork, rebasing } from "../writes/support.ts";

const SIDE = { branch: "side" };

async function openStack() {
  const work = await openWork();
  const { gate } = work;
  return {
    ...work,
    child: (parent_task_id, files) => gate.propose(files, { parent_task_id }),
    rebase: (id, extra?) => gate.call(...rebasing(id, extra)),
    land: async (id) => {
      await gate.apply(id);
      await gate.commit(id);
    },
  };
}

test.each([{}, AT])("a rebase that left a branch's commit out never undoes it: %j", async (at) => {
  const { repo, gate, child, rebase } = await openStack();
  const parent = await gate.propose({ g: "parent\n", added: "new\n" });
  await gate.call(...committing(parent, SIDE));
  const id = await child(parent, { f: "child\n" });
  const first = await rebase(id, at);
  expect([first.base_head, listed(first.files)]).toEqual([repo.head(), ["modified f"]]);
  expect((await rebase(id)).task_id).toBe(first.task_id);

  repo.git("merge", "side");
  const second = await rebase(first.task_id);
  expect([second.base_head, listed(second.files)]).toEqual([repo.head(), ["modified f"]]);
});

test("nor does one that went to the parent's own base and back", async () => {
  const { repo, gate, child, rebase, land } = await openStack();
  const parent = await gate.propose({ g: "parent\n" });
  await land(parent);
  const id = await child(parent, { f: "child\n" });
  repo.git("switch", "-c", "old", "HEAD~");
  const back = await rebase(id);
  repo.git("switch", "main");
  expect(listed((await rebase(back.task_id)).files)).toEqual(["modified f"]);
});

test.each([false, true])("a stack goes to one branch commit by commit (rebased early: %s)", async (early) => {
  const { repo, gate, child, rebase } = await openStack();
  const versions = ["one", "two", "three"].map((word) => lines({ 2: word }));
  const first = await gate.propose({ f: versions[0] });
  const second = await child(first, { f: versions[1] });
  let third = await child(second, { f: versions[2] });
  await gate.call(...committing(first, SIDE));
  if (early) third = (await rebase(third)).task_id;
  for (const id of [second, third]) {
    expect((await gate.refusal(...committing(id, SIDE))).hint).toContain("rebase");
    const { task_id } = await rebase(id);
    expect((await rebase(id)).task_id).toBe(task_id);
    await gate.call(...committing(task_id, SIDE));
  }
  expect([2, 1, 0].map((back) => repo.raw("show", `side~${back}:f`).toString())).toEqual(versions);
});

test("a child that was rebased early, and its own child, leave out a parent that is committed later", async () => {
  const { repo, gate, child, rebase, land } = await openStack();
  const first = await gate.propose({ g: "first\n" });
  const second = await child(first, { f: lines({ 2: "two" }) });
  const third = await child(second, { f: lines({ 2: "TWO" }) });
  await land(first);
  const fourth = await child((await rebase(third)).task_id, { f: lines({ 2: "TWO", 3: "three" }) });
  repo.commit({ other: "mine\n" });
  await land((await rebase(second)).task_id);

  expect(listed((await rebase(third)).files)).toEqual(["modified f"]);
  await land((await rebase(fourth)).task_id);
  expect([repo.read("f"), repo.read("g")]).toEqual([lines({ 2: "TWO", 3: "three" }), "first\n"]);
});
