// Seeded games in which a model proposes and writes while the owner edits, stages, stashes, switches and commits. Some
// writes are killed and then repeated. `referee.ts` checks the promises after each call. `npm run soak` plays more.
import { createHash } from "node:crypto";
import { afterAll, expect, test } from "vitest";
import { createRepo } from "../../support/repo.ts";
import { checkoutOf, crash, expectNoLeftovers } from "../../support/victim.ts";
import { openBoth } from "../approvals/support.ts";
import { filesOnDisk, isModels, linesOf, ownersMoves } from "./owner.ts";
import { openReferee } from "./referee.ts";
import { AT } from "./support.ts";
import { steps } from "./steps-support.ts";

/** A step is one move of the owner's or one call. */
const STEPS = 50;
/** Fewer would not meet every kind of repository and of write. */
const GAMES = Math.max(Number(process.env.SOAK_ROUNDS ?? 0), 9);
const FIRST_SEED = Number(process.env.SOAK_SEED ?? 0);
const CALLS_PER_TERMINAL = 25;
const WORDS = { apply: "APPLY", revert: "REVERT", commit: "COMMIT" };
const FATAL_STEPS = ["^(rename|link|unlink)", "^(rename|link|unlink)", "database", "update-(ref|index)"];

const SETTINGS = [
  { eol: "\n", config: {} },
  { eol: "\r\n", config: { "core.autocrlf": "true" } },
  {
    eol: "\n",
    config: { "filter.strip.clean": "sed /^output/d" },
    attributes: "a filter=strip\nb filter=strip\n",
  },
];

/** What usually comes next for a proposal in each state. Any other move is made now and then. */
const LIKELY = {
  proposed: ["apply", "apply", "apply", "apply", "toBranch", "child", "keep"],
  applied: ["child", "child", "drop", "keep", "revert", "commit", "commit", "rebase", "rebase"],
  reverted: ["apply", "submit"],
  committed: ["child", "submit", "submit"],
};
/** The same for the games in which the model also asks for owner steps, and the owner approves them. */
const LIKELY_WITH_STEPS = {
  proposed: ["apply", "apply", "apply", "apply", "toBranch", "child", "keep", "childSteps"],
  applied: ["child", "childSteps", "drop", "keep", "revert", "commit", "commit", "rebase", "rebase"],
  reverted: ["apply", "submit", "steps"],
  committed: ["child", "submit", "steps"],
};

const tally: Record<string, number> = {};
const count = (what) => (tally[what] = (tally[what] ?? 0) + 1);

afterAll(() => {
  if (process.env.SOAK_ROUNDS) console.table(tally);
  expect(Object.keys(tally)).toEqual(
    expect.arrayContaining([
      ...["apply", "revert", "commit", "rebase", "submit"].flatMap((call) => [call, `${call} on a snapshot`]),
      "keep",
      "commit to a branch",
      "replace a revision",
      "kill",
      "apply with steps",
    ]),
  );
});

test.each(Array.from({ length: GAMES }, (_, game) => FIRST_SEED + game))(
  "game %i loses none of the owner's lines, writes what was shown, and tells one story",
  { timeout: 1_800_000 },
  async (seed) => {
    let draws = 0;
    let calls = seed;
    const pick = (list) =>
      list[createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32LE() % list.length];
    const oneIn = (chances) => pick([...Array(chances).keys()]) === 0;
    const unique = (text) => `${text}-${draws++}`;
    const { eol, config, attributes = "" } = SETTINGS[seed % SETTINGS.length];
    const hasSteps = Math.floor(seed / 6) % 2 === 1;
    const start = () => Array.from({ length: 20 }, () => unique("start") + eol).join("");
    const repo = createRepo(
      { a: start(), b: start(), "dir/c": start(), ".gitattributes": attributes },
      { config },
    );
    const gate = openBoth(repo, { allow_unrelated_changes: seed % 2 === 1 });
    const owner = ownersMoves(repo, pick, unique, eol);
    const referee = openReferee(gate);
    const story = [];
    /** Newest first, as the last list gave them. */
    let tasks = [];
    const read = (task_id) => gate.call("task_result", { task_id });
    const send = (client, verb, args) =>
      verb === "keep"
        ? gate.page.send("keep_part", args)
        : client.attempt(`${verb}_controlled_patch`, { ...args, confirmation: WORDS[verb] });

    /** Makes the call and has it judged. A refusal's own next step is mostly taken. */
    async function call(verb, args, refusal?) {
      const id = args.patch_task_id;
      const isWrite = verb in WORDS;
      const shown = isWrite && (await read(id));
      const sinceApplied = verb === "apply" && (await gate.page.read("changes-since-applied", id));
      const deleted = shown ? await referee.deletions(shown) : "";
      // A write that is refused after its approval keeps that for the next try.
      const wasApproved = shown?.owner_steps && (await gate.page.statuses(id)).includes("approved");
      const isFirst =
        isWrite &&
        !tasks.some(
          (one) => one.change_id === shown.change_id && /applied|committed/.test(one.proposal_state),
        );
      const before = { ...referee.observe(), checkout: checkoutOf(repo) };
      story.push(`${verb} ${JSON.stringify(args)}`);
      const fault = isWrite && oneIn(6) && { match: pick(FATAL_STEPS), nth: pick([1, 1, 2, 3, 4, 6]) };
      async function attempt() {
        const killedAt = fault && (await crash(gate, fault, (victim) => send(victim, verb, args)));
        if (killedAt) story.push(`  killed at ${killedAt}`);
        if (killedAt) count("kill");
        return send(gate, verb, args);
      }
      let result = await attempt();
      let wasAsked = wasApproved;
      if (result.error?.code === "APPROVAL_REQUIRED") {
        expect(checkoutOf(repo)).toEqual(before.checkout);
        wasAsked = (await gate.page.approve(result.error.details.request_id)).status === "approved";
        result = await attempt();
      }
      const { error, task_id, commit_sha, warning } = result;
      story.push(`  ${error?.message ?? task_id ?? warning ?? "done"}`);
      count("steps");

      const after = referee.observe();
      const isForeseen = /^(A git filter|The branch \S+ is checked out)/.test(error?.message ?? "");
      if (!isForeseen) expect(error?.code ?? "").not.toMatch(/INTERNAL|FAILED|CONFLICT|BUSY/);
      expectNoLeftovers(repo);
      referee.judgeDisk(before, after, verb === "apply" && !error ? shown.output + deleted : "");
      if (error || !isWrite)
        expect(fault ? checkoutOf(repo) : after.all).toEqual(fault ? before.checkout : before.all);
      const known = tasks.length;
      tasks = await referee.judgeStory(task_id ?? id);
      if (++calls % CALLS_PER_TERMINAL === 0) await referee.judgeTerminal(tasks);
      if (error) {
        expect(tasks).toHaveLength(known);
        const next = error.next?.find((step) => /^(rebase|commit|revert)_/.test(step.operation));
        if (refusal || !next?.arguments.patch_task_id || oneIn(4)) return;
        const nextVerb = next.operation.split("_")[0];
        return call(
          nextVerb,
          { ...next.arguments, ...(nextVerb === "commit" && { message: "Game" }) },
          error,
        );
      }
      if (refusal && verb === "rebase") expect(task_id, "a way out that does nothing").not.toBe(id);
      count(
        args.branch ? "commit to a branch" : (shown || result).uncommitted ? `${verb} on a snapshot` : verb,
      );
      if (shown?.owner_steps) count(`${verb} with steps`);
      if (shown?.owner_steps && isFirst && (verb === "apply" || args.branch))
        expect(wasAsked, "steps made without a person").toBe(true);
      if (task_id) return referee.judgeRevision(await read(task_id));

      const isRepeat = shown.commit_sha !== undefined && shown.commit_sha === commit_sha;
      if (verb === "commit" && !isRepeat) return referee.judgeCommit(before, after, shown, commit_sha, args);
      referee.judgeIndexStays(before, after);
      if (verb !== "apply" || warning) return;
      referee.judgeApply(before, after, shown, sinceApplied, deleted);
      if (sinceApplied.files.map(({ patch }) => patch).join("") !== shown.output) count("replace a revision");
    }

    /** An edit to files as `tree` has them, or else the disk. Now and then it removes lines of the owner's. */
    function anyEdit(tree) {
      const line = `${unique("model")}\n`;
      const paths = tree ? linesOf(referee.store("ls-tree", "-r", "--name-only", tree)) : filesOnDisk(repo);
      const path = pick(paths.filter((name) => !name.startsWith(".")));
      if (!path || oneIn(5)) return { path: `new/${unique("file")}`, content: line };
      if (path.startsWith("new/") && oneIn(2)) return { path, content: line };
      const lines = linesOf(tree ? `${referee.store("show", `${tree}:${path}`)}\n` : repo.read(path));
      const old = (oneIn(2) && lines.find(isModels)) || pick(lines.filter((text) => /^\w.*\S$/.test(text)));
      return {
        path,
        old_text: `${old}\n`,
        new_text: isModels(old ?? "") || oneIn(6) ? line : `${line}${old}\n`,
      };
    }

    /** Steps for files as `tree` has them, or else HEAD, now and then with an edit. */
    function anySteps(tree?) {
      const paths = linesOf(
        (tree ? referee.store : repo.git)("ls-tree", "-r", "--name-only", tree ?? "HEAD"),
      ).filter((name) => name[0] !== ".");
      const [path, other] = [pick(paths), pick(paths)];
      if (!path) return { owner_steps: steps("a>") };
      const folder = path.split("/")[0];
      const text = pick([
        `${path}>${unique("to")}`,
        `${folder}>${unique("to")}/${folder}`,
        `${path}>${path.toUpperCase()}`,
        `${path}>${path}/index`,
        `${path}>${other} ${other}>${path}`,
        `${folder}> ${other}>${folder}`,
        paths.length > 2 ? `${path}>` : `+${path}`,
        `+${path}`,
      ]);
      const owner_steps = steps(text);
      const edit = anyEdit(tree);
      const moved = owner_steps.find((step) => step.path === edit.path)?.to ?? edit.path;
      return { owner_steps, ...(oneIn(2) && { edits: [{ ...edit, path: moved }] }) };
    }

    const anyPlace = () => (oneIn(8) ? { uncommitted_paths: [pick(filesOnDisk(repo))] } : pick([{}, AT]));
    const submit = (args) => call("submit", { workspace_id: "app", base_head: repo.head(), ...args });
    const anyEdits = (tree?) => [
      ...new Map([anyEdit(tree), anyEdit(tree)].map((edit) => [edit.path, edit])).values(),
    ];
    const commit = (patch_task_id, args) =>
      call("commit", { patch_task_id, message: "Game", include_uncommitted: oneIn(2), ...args });
    const anyPath = (files) => pick(files)?.path ?? "a";
    const model = {
      submit: () => submit({ edits: anyEdits(), ...anyPlace() }),
      child: ({ task_id, tree }) =>
        submit({ edits: anyEdits(oneIn(3) ? undefined : tree), parent_task_id: task_id, ...anyPlace() }),
      steps: () => submit({ ...anySteps(), ...anyPlace() }),
      childSteps: ({ task_id, tree }) =>
        submit({ ...anySteps(tree), parent_task_id: task_id, ...anyPlace() }),
      drop: ({ task_id, files, owner_steps = [] }) =>
        submit({ parent_task_id: task_id, drop_paths: [anyPath([...files, ...owner_steps])], ...anyPlace() }),
      keep: ({ task_id, files }) =>
        call("keep", { patch_task_id: task_id, without: [{ path: anyPath(files), hunks: [0] }] }),
      apply: ({ task_id }) => call("apply", { patch_task_id: task_id }),
      revert: ({ task_id }) => call("revert", { patch_task_id: task_id }),
      rebase: ({ task_id }) =>
        call("rebase", { patch_task_id: task_id, ...pick([anyPlace(), AT, { at: "head" }]) }),
      commit: ({ task_id }) => commit(task_id, {}),
      toBranch: ({ task_id }) => commit(task_id, { branch: pick(["side", unique("side")]) }),
    };

    async function play() {
      if (oneIn(3)) {
        const move = pick(["insert", "rewrite", "touchUp", "addBeside", "run", "pop", ...Object.keys(owner)]);
        owner[move]();
        count("steps");
        return story.push(`owner: ${move}\n${repo.git("status", "--porcelain")}`);
      }
      const isAtRandom = oneIn(4);
      const subject =
        tasks.length > 0 && (await read((isAtRandom ? pick(tasks.slice(0, 4)) : tasks[0]).task_id));
      const all = Object.keys(model).filter((move) => hasSteps || !/steps/i.test(move));
      const moves = (!isAtRandom && (hasSteps ? LIKELY_WITH_STEPS : LIKELY)[subject.proposal_state]) || all;
      return model[subject ? pick(moves) : hasSteps ? pick(["submit", "steps"]) : "submit"](subject);
    }

    for (const end = (tally.steps ?? 0) + STEPS; (tally.steps ?? 0) < end;) {
      await play().catch((cause) => {
        cause.message = `${story.join("\n")}\n\n${cause.message}`;
        throw cause;
      });
    }
    repo.git("fsck", "--strict");
  },
);
