import { randomUUID } from "node:crypto";
import { PatchgateError } from "../../base/errors.ts";
import type { AgentData, Round } from "../../base/db/agent-data.ts";
import type { ChangeOrder } from "../../base/db/run-specs.ts";
import { turns } from "../../base/db/turns.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish } from "../../base/git/private-store.ts";
import { patchError } from "../../patch/problems.ts";
import { judgeCandidate, revisionBelow, type Judged } from "../../changes/proposals/candidate.ts";
import { appendRevision } from "../../changes/proposals/save.ts";
import { startOf, stepsIn } from "../../base/db/proposals.ts";
import { insertTask, updateTask } from "../../base/db/tasks.ts";
import type { Report } from "../../base/schemas/report.ts";
import { currentProfile } from "../../workspaces/profiles.ts";
import { afterFailure, afterRejection, afterWeakening, changeRules } from "./prompt.ts";
import { type AgentRun, budgetLeft } from "./turn.ts";
import { awaitVerdict } from "./verdict.ts";
import { type Ask, withAgent } from "./workbench.ts";
import { limitNewText } from "../../changes/proposals/new-text.ts";

type StopReason = NonNullable<AgentData["stop_reason"]>;

/** Has the agent make a change, and repair it for as many rounds as are allowed. Gives the last proposal. */
export async function makeChange(agent: AgentRun, change: ChangeOrder, request: string): Promise<Judged> {
  const { run, store } = agent;
  const setup = {
    commit: change.parent?.candidate ?? startOf(change),
    tree: change.parent?.tree ?? treeish(store.repository, startOf(change)),
    access: "write" as const,
    rules: changeRules(
      change,
      run.workspace.protected_paths,
      currentProfile(run.context.db, run.workspace)?.profile,
    ),
  };
  return withAgent(agent, setup, async (ask) => {
    const tree = change.max_rounds > 1 ? await repairLoop(agent, change, ask, request) : await ask(request);
    return judge(agent, change, run.taskId, tree);
  });
}

async function judge(
  { run, store }: AgentRun,
  change: ChangeOrder,
  taskId: string,
  tree: string,
): Promise<Judged> {
  if (tree === change.parent?.tree) {
    throw patchError([{ rule: "no_change", path: null, message: "The agent left the proposal as it was." }]);
  }
  await limitNewText(store, change.parent?.tree ?? treeish(store.repository, startOf(change)), tree);
  using objects = openObjects(store);
  const { base, snapshot, continues, scopes, warnings } = change;
  const candidate = {
    task_id: taskId,
    base,
    snapshot,
    continues,
    scopes,
    warnings,
    earlierSteps: stepsIn(revisionBelow(run.context.db, run.taskId, continues)),
    repairs: [],
    content: { tree },
  };
  return await judgeCandidate(run.workspace, store, objects, candidate);
}

/** Each round asks the agent, judges its files and validates them. Gives the last tree that the policy let through. */
async function repairLoop(agent: AgentRun, change: ChangeOrder, ask: Ask, request: string): Promise<string> {
  const { run, say } = agent;
  const { data } = agent.task;
  const rounds: Round[] = (data.rounds = []);
  const seen = new Set<string>();
  let accepted: string | undefined;
  let rejection: PatchgateError | undefined;
  let instruction = request;

  while (data.stop_reason === undefined) {
    const round: Round = {};
    rounds.push(round);
    say(`Round ${rounds.length} of at most ${change.max_rounds}`);

    const tree = await ask(instruction).catch((error: unknown) => {
      if (!isBudgetSpent(error) || accepted === undefined) throw error;
    });
    if (tree === undefined) {
      data.stop_reason = "budget";
      break;
    }
    const reason = agent.turns.at(-1)?.record.report?.gave_up?.trim();
    const gaveUp = reason ? "gave_up" : undefined;
    if (reason) data.stop_detail = reason;
    if (seen.has(tree)) {
      round.outcome = "REPEATED";
      data.stop_reason = gaveUp ?? "repeated_tree";
      break;
    }
    seen.add(tree);

    const judged = await judge(agent, change, run.taskId, tree).catch(keepRejection);
    if (judged instanceof PatchgateError) {
      say(`Rejected: ${judged.message}`);
      round.outcome = "PATCH_REJECTED";
      rejection = judged;
      data.stop_reason = gaveUp ?? limitReached(agent, change, rounds.length);
      instruction = afterRejection(rejection);
      continue;
    }
    accepted = tree;

    say("Validating");
    const { report, checks, weakening } = await awaitVerdict(run, judged.proposal);
    say(`Validation: ${report.status}`);
    round.outcome = report.status;
    const earned = checks?.no_new_failure ? "no_new_failure" : STOPS[report.status];
    if (earned && weakening.length > 0) round.weakened_tests = true;
    const stop =
      gaveUp ?? (round.weakened_tests ? undefined : earned) ?? limitReached(agent, change, rounds.length);
    if (stop === "incomplete") data.stop_detail = report.detail;

    // The last round's proposal is the task's own. An interrupted task has none, so its round is saved apart.
    const isLast = stop !== undefined && !run.signal.aborted;
    round.task_id = isLast ? run.taskId : await saveRound(agent, change, tree, rounds.length);
    run.signal.throwIfAborted();
    data.stop_reason = stop;
    instruction = round.weakened_tests ? afterWeakening(weakening) : afterFailure(report, checks);
  }
  if (accepted === undefined) throw rejection;
  return accepted;
}

const STOPS: Partial<Record<Report["status"], StopReason>> = { PASS: "pass", INCOMPLETE: "incomplete" };

function limitReached(agent: AgentRun, change: ChangeOrder, roundsDone: number): StopReason | undefined {
  if (roundsDone >= change.max_rounds) return "round_limit";
  return budgetLeft(agent) > 0 ? undefined : "budget";
}

function isBudgetSpent(error: unknown): boolean {
  return error instanceof PatchgateError && error.details["reason"] === "budget";
}

/** The policy's rejection is an outcome of the round. Any other error ends the task. */
function keepRejection(error: unknown): PatchgateError {
  if (error instanceof PatchgateError && error.code === "PATCH_REJECTED") return error;
  throw error;
}

/** Saves a round's proposal as a revision with a task of its own. The next round continues it. */
async function saveRound(
  agent: AgentRun,
  change: ChangeOrder,
  tree: string,
  number: number,
): Promise<string> {
  const { run, task } = agent;
  const { db } = run.context;
  const id = randomUUID();
  const judged = await judge(agent, change, id, tree);
  db.transaction(() => {
    const { root, kind, parent_id, title } = task;
    const data = { ...task.data, rounds: undefined };
    insertTask(db, {
      id,
      root,
      kind,
      parent_id,
      data,
      state: "completed",
      title: `Round ${number}: ${title}`,
    });
    const { change_id, includes } = appendRevision(db, judged);
    change.continues = { change_id, includes };
    for (const turn of agent.turns) turns.insert(db, { ...turn, task_id: id });
    updateTask(db, task.id, { parent_id: id });
  });
  task.parent_id = id;
  return id;
}
