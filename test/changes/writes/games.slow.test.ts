// Seeded games in which a model proposes and writes while the owner edits, stages and commits. The model only ever
// adds and changes lines of its own, so all the rest must come through every call as it was. `npm run soak` plays more.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createSite } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { expectNoLeftovers } from "../../support/victim.ts";
import { filesOnDisk, isModels, linesOf, ownersMoves, ownersWork } from "./owner.ts";
import { AT } from "./support.ts";

/** Fewer would not meet every kind of write. */
const GAMES = Math.max(Number(process.env.SOAK_ROUNDS ?? 0), 6);
const TURNS = 50;
const WORDS = { apply: "APPLY", revert: "REVERT", commit: "COMMIT" };

/** What usually comes next for a proposal in each state. Any other move is made now and then. */
const LIKELY = {
  proposed: ["apply", "apply", "apply", "apply", "toBranch", "child"],
  applied: ["child", "child", "drop", "revert", "commit", "commit", "rebase"],
  reverted: ["apply", "submit"],
  committed: ["child", "submit", "submit"],
};

const succeeded = new Set();

afterAll(() => {
  expect([...succeeded]).toEqual(
    expect.arrayContaining([
      ...["apply", "revert", "commit", "rebase", "submit"].flatMap((call) => [call, `${call} on a snapshot`]),
      "commit to a branch",
      "replace an ancestor",
    ]),
  );
});

test.each([...Array(GAMES).keys()])(
  "game %i loses none of the owner's work, and commits what was shown",
  { timeout: 600_000 },
  async (seed) => {
    let draws = 0;
    const pick = (list) =>
      list[createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32LE() % list.length];
    const unique = (text) => `${text}-${draws++}`;
    const start = () => Array.from({ length: 12 }, () => `${unique("start")}\n`).join("");
    const repo = createRepo({ a: start(), b: start(), "dir/c": start() });
    const gate = createSite(repo, { allow_unrelated_changes: seed % 2 === 1 }).open();
    const owner = ownersMoves(repo, pick, unique);
    const ids = [];
    const story = [];
    const read = (task_id) => gate.call("task_result", { task_id });
    const staged = () => repo.git("ls-files", "--stage").split("\n");

    /** Makes the call and checks the promises. A refusal's own next step is mostly taken. */
    async function call(verb, args, mayFollow = true) {
      const shown = args.patch_task_id && (await read(args.patch_task_id));
      const before = { all: repo.fingerprint(), work: ownersWork(repo), index: staged(), head: repo.head() };
      const confirmation = WORDS[verb];
      const result = await gate.attempt(`${verb}_controlled_patch`, { ...args, confirmation });
      const { error } = result;
      story.push(`${verb} ${JSON.stringify(args)}: ${error?.message ?? result.task_id ?? "done"}`);
      const told = story.join("\n");

      expect(error?.code ?? "", told).not.toMatch(/INTERNAL|FAILED|CONFLICT|BUSY/);
      expect(ownersWork(repo), told).toEqual(before.work);
      expectNoLeftovers(repo);
      if (error || !confirmation) expect(repo.fingerprint(), told).toEqual(before.all);
      if (error) {
        const next = error.next?.find((step) => /^(rebase|commit)_/.test(step.operation));
        if (!mayFollow || !next?.arguments.patch_task_id || pick([true, false, false, false])) return;
        const nextVerb = next.operation.split("_")[0];
        return call(
          nextVerb,
          { ...next.arguments, ...(nextVerb === "commit" && { message: "Game" }) },
          false,
        );
      }
      if (result.task_id) ids.push(result.task_id);
      const [isCommit, { uncommitted }] = [verb === "commit", shown ?? result];
      succeeded.add(args.branch ? "commit to a branch" : uncommitted ? `${verb} on a snapshot` : verb);

      if (isCommit) expectShownCommit(repo, shown, result.commit_sha, args, told);
      if (isCommit && !args.branch) {
        const committed = repo.git(
          "ls-tree",
          "-r",
          "--format=%(objectmode) %(objectname) 0%x09%(path)",
          "HEAD",
        );
        const allowed = new Set([...before.index, ...committed.split("\n")]);
        expect(
          staged().filter((entry) => !allowed.has(entry)),
          told,
        ).toEqual([]);
        const own = new Set([...shown.files, ...(uncommitted ?? [])].map(({ path }) => path));
        const others = (entries) => entries.filter((entry) => !own.has(entry.split("\t")[1]));
        expect(others(staged()), told).toEqual(others(before.index));
        if (repo.head() !== before.head)
          expect(repo.git("status", "--porcelain", "--", ...own), told).toBe("");
      } else {
        // REVERT withdraws the intent to add a file that it removes. Such an entry holds the empty blob.
        const filled = (entries) => entries.filter((entry) => !entry.includes(" e69de29"));
        expect([filled(staged()), repo.head()], told).toEqual([filled(before.index), before.head]);
      }
      if (verb === "apply" && shown.parent_task_id) {
        if ((await read(shown.parent_task_id)).proposal_state === "superseded")
          succeeded.add("replace an ancestor");
      }
    }

    /** A new file, or a line of the model's, added before any line or put in place of an earlier one. */
    function anyEdit() {
      const line = `${unique("model")}\n`;
      if (pick([true, false, false, false])) return { path: `new/${unique("file")}`, content: line };
      const path = pick(filesOnDisk(repo));
      const lines = linesOf(repo.read(path));
      const old_text = (pick([true, false]) && lines.find(isModels)) || pick(lines);
      return { path, old_text, new_text: isModels(old_text) ? line : line + old_text };
    }

    const anyPlace = () => pick([{}, AT]);
    const submit = (args) => call("submit", { workspace_id: "app", base_head: repo.head(), ...args });
    const anyEdits = () => [...new Map([anyEdit(), anyEdit()].map((edit) => [edit.path, edit])).values()];
    const commit = (patch_task_id, args) =>
      call("commit", { patch_task_id, message: "Game", include_uncommitted: pick([true, false]), ...args });
    const model = {
      submit: () => submit({ edits: anyEdits(), ...anyPlace() }),
      child: ({ task_id, committed }) =>
        submit({
          edits: anyEdits(),
          parent_task_id: task_id,
          base_head: committed?.commit_sha ?? repo.head(),
          ...anyPlace(),
        }),
      drop: ({ task_id, files }) =>
        submit({ parent_task_id: task_id, drop_paths: [pick(files).path], ...anyPlace() }),
      apply: ({ task_id }) => call("apply", { patch_task_id: task_id }),
      revert: ({ task_id }) => call("revert", { patch_task_id: task_id }),
      rebase: ({ task_id }) => call("rebase", { patch_task_id: task_id, ...pick([{}, AT, { at: "head" }]) }),
      commit: ({ task_id }) => commit(task_id, {}),
      toBranch: ({ task_id }) => commit(task_id, { branch: pick(["side", unique("side")]) }),
    };

    for (let turn = 0; turn < TURNS; turn++) {
      if (pick([true, false, false])) {
        const move = pick(["insert", "rewrite", "touchUp", ...Object.keys(owner)]);
        owner[move]();
        story.push(`owner: ${move}\n${repo.git("status", "--porcelain")}`);
      }
      const isAtRandom = pick([true, false, false, false]);
      const subject = ids.length > 0 && (await read(isAtRandom ? pick(ids.slice(-4)) : ids.at(-1)));
      const moves = (!isAtRandom && LIKELY[subject.proposal_state]) || Object.keys(model);
      await model[subject ? pick(moves) : "submit"](subject);
    }
    repo.git("fsck", "--strict");
  },
);

/** Taking the shown diff out of the commit must leave the base, but for the files that were listed as uncommitted. */
function expectShownCommit(repo, shown, commit, { include_uncommitted }, told) {
  const { tree, base_head, output, uncommitted = [], proposal_state } = shown;
  expect(repo.git("log", "-1", "--format=%T %P", commit), told).toBe(`${tree} ${base_head}`);
  if (proposal_state !== "committed")
    expect(include_uncommitted || uncommitted.length === 0, told).toBe(true);
  const env = { ...process.env, GIT_INDEX_FILE: join(repo.outside, "index") };
  const git = (args, input?) => execFileSync("git", args, { cwd: repo.root, env, input, encoding: "utf8" });
  git(["read-tree", commit]);
  git(["apply", "--cached", "--reverse", "--whitespace=nowarn"], output);
  const listed = uncommitted.map(({ path }) => path);
  const rest = git(["diff-index", "--cached", "--name-only", base_head]).split("\n").filter(Boolean);
  expect(
    rest.filter((path) => !listed.includes(path)),
    told,
  ).toEqual([]);
}
