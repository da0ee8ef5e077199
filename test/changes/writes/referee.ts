// What `games.slow.test.ts` checks after each call. It goes by the lines' authors and by git, not by Patchgate's records.
import { execFileSync, spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { repositoryHome, storeTarget } from "../../../src/base/git/private-store.ts";
import { filesOnDisk, isModels, linesOf } from "./owner.ts";

const without = (lines, ...others) => [...lines].filter((line) => !others.some((set) => set.has(line)));
const owners = (lines) => lines.filter((line) => !isModels(line));

const stepPaths = ({ owner_steps = [] }) => owner_steps.flatMap(({ path, to }) => (to ? [path, to] : path));

/** The lines that a diff adds or removes. */
function marked(diff, sign) {
  const lines = linesOf(diff).filter((line) => line[0] === sign && !/^(\+\+\+|---) /.test(line));
  return new Set(lines.map((line) => line.slice(1)));
}

export function openReferee(gate) {
  const { repo, page } = gate;
  const { gitDir } = storeTarget(repositoryHome(gate.stateDir, repo.root));
  const store = (...args) => repo.git(`--git-dir=${gitDir}`, ...args);
  /** Every line of a commit or, with `--cached`, of the index. */
  const linesIn = (where) =>
    new Set(
      linesOf(spawnSync("git", ["grep", "-h", "-e", "", where], { cwd: repo.root, encoding: "utf8" }).stdout),
    );
  /** The owner's lines that some proposal's diff has removed. Only those may ever be brought back. */
  const removedByModel = new Set();
  /** The paths that some step has named. Only there may a mode change. */
  const stepped = new Set();

  /** The files that a proposal's steps delete, as a person is shown them, in the form of a diff. */
  async function deletions({ task_id, owner_steps = [] }: any) {
    const deleted = owner_steps.filter(({ action }) => action === "delete");
    const files = await Promise.all(
      deleted.map(({ path }) => page.read("deleted-file", `${task_id}:${path}`)),
    );
    return files.flatMap(({ text }) => linesOf(text).map((line) => `-${line}\n`)).join("");
  }

  function observe() {
    const paths = filesOnDisk(repo);
    return {
      all: repo.fingerprint(),
      disk: new Set(paths.flatMap((path) => linesOf(repo.read(path)))),
      modes: new Map(paths.map((path) => [path, statSync(repo.path(path)).mode])),
      index: linesOf(repo.git("ls-files", "--stage")),
      head: repo.head(),
    };
  }

  /** Promise 7, for a new revision: its patch adds no line of the owner's. */
  async function judgeRevision(shown) {
    const output = shown.output + (await deletions(shown));
    for (const path of stepPaths(shown)) stepped.add(path);
    expect(output, "a delete or a mode in a patch").not.toMatch(/^(deleted file|old) mode/m);
    expect(without(owners([...marked(output, "+")]), removedByModel), "the owner's lines in a patch").toEqual(
      [],
    );
    for (const line of marked(output, "-")) removedByModel.add(line);
  }

  /** Promise 7, for any call: a line of the owner's goes only by the diff of an APPLY. */
  function judgeDisk(before, after, accepted = "") {
    const lost = without(before.disk, after.disk, marked(accepted, "-"));
    expect(owners(lost), "lost lines").toEqual([]);
    expect(owners(without(after.disk, before.disk, removedByModel)), "lines that came back").toEqual([]);
    for (const [path, mode] of after.modes)
      if (!stepped.has(path)) expect(mode, path).toBe(before.modes.get(path) ?? mode);
  }

  function judgeIndexStays(before, after) {
    // REVERT withdraws the intent to add a file that it removes. Such an entry holds the empty blob.
    const filled = (entries) => entries.filter((entry) => !entry.includes(" e69de29"));
    expect([filled(after.index), after.head]).toEqual([filled(before.index), before.head]);
  }

  /** Promise 3: the files hold the tree, and the diff that was shown for the APPLY has every line that came or went. */
  function judgeApply(before, after, shown, sinceApplied, deleted) {
    const { tree, files, owner_steps = [] } = shown;
    const inTree = new Set(linesOf(store("ls-tree", "-r", "--name-only", tree)));
    expect(
      without(stepPaths(shown), inTree).filter((path) => after.modes.has(path)),
      "not removed",
    ).toEqual([]);
    for (const { path } of owner_steps.filter(({ action }) => action === "make_executable"))
      expect(after.modes.get(path) & 0o100, path).toBeTruthy();
    const paths = [...files.map(({ path }) => path), ...stepPaths(shown).filter((path) => inTree.has(path))];
    if (paths.length > 0)
      expect(repo.git("hash-object", ...paths)).toBe(
        store("rev-parse", ...paths.map((path) => `${tree}:${path}`)),
      );
    const diff = sinceApplied.files.map(({ patch }) => patch).join("") + deleted;
    expect(without(after.disk, before.disk, marked(diff, "+")), "added unseen").toEqual([]);
    expect(without(before.disk, after.disk, marked(diff, "-")), "removed unseen").toEqual([]);
  }

  /** Promises 3 and 7: the commit is the tree that was shown, and has the owner's lines only if they said so. */
  function judgeCommit(before, after, shown, commit, { include_uncommitted, branch }) {
    const { tree, base_head, output, uncommitted = [] } = shown;
    expect(repo.git("log", "-1", "--format=%T %P", commit)).toBe(`${tree} ${base_head}`);
    const listed = uncommitted.map(({ path }) => path);
    const env = { ...process.env, GIT_INDEX_FILE: join(repo.outside, "index") };
    const git = (args, input?) =>
      execFileSync("git", args, { cwd: repo.root, env, input, encoding: "utf8", stdio: "pipe" });
    git(["read-tree", commit]);
    git(["apply", "--cached", "--reverse", "--whitespace=nowarn", "--allow-empty"], output);
    const rest = linesOf(git(["diff-index", "--cached", "--name-only", base_head]));
    expect(without(rest, new Set([...listed, ...stepPaths(shown)])), "files that were not shown").toEqual([]);

    const committed = linesIn(commit);
    const gained = owners(without(committed, linesIn(base_head), removedByModel));
    expect(without(gained, include_uncommitted ? before.disk : new Set()), "committed unasked").toEqual([]);
    const own = new Set([...shown.files.map(({ path }) => path), ...listed, ...stepPaths(shown)]);
    const isOwn = (entry) => own.has(entry.split("\t")[1]);
    const unmerged = before.index.filter((entry) => !entry.includes(" 0\t"));
    expect(
      unmerged.filter((entry) => listed.includes(entry.split("\t")[1])),
      "unmerged",
    ).toEqual([]);
    if (branch) return judgeIndexStays(before, after);

    const others = ({ index }) => index.filter((entry) => !isOwn(entry));
    expect(others(after)).toEqual(others(before));
    expect(repo.git("diff-index", "--cached", "--name-only", "HEAD", "--", ...own)).toBe("");
    const blobs = before.index.filter(isOwn).map((entry) => entry.split(" ")[1]);
    const staged = blobs
      .filter((oid) => !oid.startsWith("e69de29"))
      .flatMap((oid) => linesOf(repo.git("cat-file", "blob", oid) + "\n"));
    const kept = new Set(
      [...committed, ...linesIn(base_head), ...marked(output, "-")].map((line) => line.trimEnd()),
    );
    expect(
      owners(
        without(
          staged.map((line) => line.trimEnd()),
          kept,
        ),
      ),
      "lines that were only staged",
    ).toEqual([]);
  }

  /** Promise 9: the tool, the list, the page and the inbox agree, and each shows a change once. Gives the list. */
  async function judgeStory(taskId) {
    const [{ tasks }, { tasks: listed }] = [
      await gate.call("list_tasks", { limit: 100 }),
      await page.read("inbox"),
    ];
    // An approval that a refused write left unspent has a row of its own, so that the person can withdraw it.
    const inbox = listed.filter(({ approved, revised }) => !(approved && revised));
    const changesOf = (rows) => rows.map(({ change_id }) => change_id);
    for (const rows of [
      tasks.filter(({ proposal_state }) => proposal_state === "applied"),
      inbox.filter(({ group, proposal_state }) => group === "waiting" && proposal_state === "proposed"),
    ])
      expect(changesOf(rows)).toEqual([...new Set(changesOf(rows))]);
    for (const { task_id, proposal_state, superseded_by } of tasks) {
      const rows = inbox.filter((one) => task_id === one.task_id || task_id === one.applied_task_id);
      if (proposal_state === "applied")
        expect(
          rows.map(({ group }) => group),
          task_id,
        ).toContain("waiting");
      if (superseded_by) expect(rows).toEqual([]);
    }
    if (!taskId) return tasks;
    const [result, { proposal, actions }] = [
      await gate.call("task_result", { task_id: taskId }),
      await page.read("task", taskId),
    ];
    const facts = (one) => [one.proposal_state ?? one.state, one.change_id, one.revision, one.superseded_by];
    expect(facts(proposal)).toEqual(facts(result));
    expect(facts(tasks.find(({ task_id }) => task_id === taskId))).toEqual(facts(result));
    if (result.superseded_by)
      expect(actions.filter(({ name, suggested }) => suggested && name === "apply")).toEqual([]);
    return tasks;
  }

  /** Promise 9, for the terminal. It prints the same list, so starting a process for it is left to a few steps of a game. */
  async function judgeTerminal(tasks) {
    const { stdout } = await gate.cli(["list", "--limit", "100"]);
    const printed = [...stdout.matchAll(/^([0-9a-f]{8})  \S+ \S+  (\w+)/gm)].map(([, id, state]) => [
      id,
      state,
    ]);
    const expected = tasks.map((task) => [
      task.task_id.slice(0, 8),
      task.superseded_by ? "superseded" : task.proposal_state,
    ]);
    expect(Object.fromEntries(printed)).toEqual(Object.fromEntries(expected));
  }

  return {
    store,
    observe,
    deletions,
    judgeRevision,
    judgeDisk,
    judgeIndexStays,
    judgeApply,
    judgeCommit,
    judgeStory,
    judgeTerminal,
  };
}
