import type { Service } from "../../../base/schemas/profile.ts";
import { shellCommand } from "../../../base/shell.ts";
import { TOOLS, type Machine } from "../machine.ts";
import type { Check, Project } from "../project.ts";
import { distance, type Wish } from "../versions.ts";
import { callsOf, type Call } from "./calls.ts";
import { githubJobs } from "./github.ts";
import { gitlabJobs } from "./gitlab.ts";
import { DEPLOYS, NEEDS_SECRET, type Job } from "./job.ts";
import { judge, type Judgement } from "./judge.ts";
import { CONFIGURES } from "./kinds.ts";
import { serviceFor } from "./services.ts";
import { travisJobs } from "./travis.ts";

export interface LeftOut {
  what: string;
  from: string;
  why: string;
}

export interface Ci {
  checks: Check[];
  services: Service[];
  leftOut: LeftOut[];
  /** The commands that must not run for want of a secret or a service, or because they publish. */
  barred: string[];
  /** Every command that a job runs, taken or not. */
  lines: string[];
  /** Some jobs could not be read, so the checks are not known to be all. */
  isPartial: boolean;
  wishes: Wish[];
  /** What the jobs of the checks install with the system's package manager. */
  systemPackages: string[];
}

export const NOT_BUILT = "the build that it needs is left out";

type Judged = Call & Judgement;
type Taken = Judged & Pick<Check, "installs">;

export async function readCi(project: Project, machine: Machine): Promise<Ci> {
  const current = [...(await githubJobs(project)), ...(await gitlabJobs(project))];
  // Travis's file is often left behind when a project moves on.
  const groups = current.length > 0 ? current : await travisJobs(project);
  const isPartial = groups.some(([job]) => job?.isElsewhere);
  const ci: Ci = {
    checks: [],
    services: [],
    leftOut: [],
    barred: [],
    lines: [],
    isPartial,
    wishes: [],
    systemPackages: [],
  };
  const asked = TOOLS.filter((tool) => groups.flat().some(({ versions }) => tool in versions));
  const installed = new Map(
    await Promise.all(asked.map(async (tool) => [tool, await machine.version(tool)] as const)),
  );
  const distanceOf = ({ versions }: Job): number =>
    asked.reduce((sum, tool) => sum + distance(tool, versions[tool] ?? "", installed.get(tool)), 0);

  // Jobs that differ only in a version are one job with a matrix.
  const alike = new Map<string, Job[]>();
  for (const group of groups) {
    const { steps, from } = group[0] ?? { steps: [], from: "" };
    const shape =
      steps.length === 0
        ? from
        : JSON.stringify(steps.map(({ text, folder }) => [text.replace(/\d+/g, ""), folder]));
    alike.set(shape, [...(alike.get(shape) ?? []), ...group]);
  }
  for (const group of alike.values()) {
    const jobs = group.toSorted(
      (a, b) =>
        Number(Boolean(a.obstacle)) - Number(Boolean(b.obstacle)) || distanceOf(a) - distanceOf(b) || 0,
    );
    const [nearest = 0] = jobs.map(distanceOf);
    const seen = new Set<string>();
    for (const job of jobs) {
      const obstacle =
        job.obstacle ?? (distanceOf(job) === Infinity ? "it needs another toolchain" : undefined);
      // A choice with other versions counts only for the steps that the nearest one lacks.
      const key = (text: string): string => (distanceOf(job) === nearest ? text : text.replace(/\d+/g, ""));
      const isNew = job.steps.map(({ text }) => !seen.has(key(text)));
      if (seen.size > 0 && !isNew.includes(true)) continue;
      for (const { text } of job.steps) seen.add(text).add(text.replace(/\d+/g, ""));
      const calls = await callsOf(project, job, machine);
      const judged = await Promise.all(
        calls.map(async (call) => ({ ...call, ...(await judge(project, call, machine)) })),
      );
      // Choices of a compiled build would share one build folder, so only the first that can run here is taken.
      const builds = judged.filter(configures);
      if (builds.some((call) => call.obstacle) && job !== jobs.at(-1)) {
        seen.clear();
        continue;
      }
      const wanted = judged.filter(({ step, role }) => role === "setup" || isNew[job.steps.indexOf(step)]);
      const choice = Object.entries(job.versions).flat().join(" ");
      const what = job === jobs[0] ? "The job" : `The job's further steps${choice && ` for ${choice}`}`;
      if (obstacle !== undefined && (job === jobs[0] || wanted.some(({ role }) => role === "check")))
        ci.leftOut.push({ what, from: job.from, why: obstacle });
      addJob(ci, { ...job, obstacle }, wanted, machine);
      if (builds.length > 0) break;
    }
  }
  const tested = groups.flat().filter(({ obstacle }) => obstacle === undefined);
  ci.wishes = asked
    .map((tool) => ({
      tool,
      versions: [...new Set(tested.flatMap(({ versions }) => versions[tool] ?? []))],
      from: "CI",
    }))
    .filter(({ versions }) => versions.length > 0);
  return ci;
}

function configures({ lines }: Judged): boolean {
  return lines.some((line) => CONFIGURES.test(line));
}

function addJob(ci: Ci, job: Job, calls: readonly Judged[], machine: Machine): void {
  const { from } = job;
  const services = job.services.map((service) => serviceFor(service, machine));
  const noService = services.find((service) => typeof service === "string");
  const installs: string[][] = [];
  const taken: Taken[] = [];
  let support: Judged[] = [];
  let tainted: string | undefined;
  if (job.obstacle === undefined) ci.lines.push(...calls.flatMap(({ lines }) => lines));

  for (const [index, call] of calls.entries()) {
    const { role, step, text, lines, runsTests } = call;
    if (step.bringsFiles) tainted ??= "it works on files from another job or repository";
    if (role === "edit") tainted ??= "CI changes files before it";
    if (role === "setup" && !step.obstacle && call.isPlain) installs.push(...call.commands);
    if (role === "setup" || role === "edit") continue;

    const isCompared = calls.slice(index + 1).some((later) => later.role === "comparison");
    const why =
      job.obstacle ??
      call.obstacle ??
      (call.needsBuild && taken.length === 0 ? "no step builds it" : undefined) ??
      tainted ??
      (runsTests || /migrat|psql|createdb|\bdb\b/.test(text) ? noService : undefined) ??
      (call.rewrites && !isCompared && !runsTests ? "it rewrites files" : undefined);
    if (why !== undefined) {
      if (configures(call)) tainted ??= NOT_BUILT;
      if (job.obstacle === undefined) ci.leftOut.push({ what: text, from, why });
      if ([DEPLOYS, NEEDS_SECRET, noService].includes(why) && job.obstacle !== DEPLOYS)
        ci.barred.push(lines[0] ?? "");
    } else if (role === "comparison") joinComparison(taken, call);
    else if (role === "support") support.push(call);
    else {
      taken.push(...[...support, call].map((each) => ({ ...each, installs: [...installs] })));
      support = [];
    }
  }
  if (job.obstacle === undefined)
    ci.leftOut.push(
      ...support
        .filter(({ text }) => !/^(?:mkdir|touch|cp|cmake -E) /.test(text))
        .map(({ text }) => ({ what: text, from, why: "it is not known as a check, and none follows it" })),
    );
  if (taken.length === 0) return;
  for (const { text, folder, variables, lines, runsTests, isPlain, commands, installs: before } of taken)
    ci.checks.push({
      from,
      text,
      folder,
      variables,
      lines,
      runsTests,
      installs: before,
      argv: isPlain ? commands[0] : undefined,
    });
  for (const service of services)
    if (typeof service !== "string" && !ci.services.some(({ port }) => port === service.port))
      ci.services.push(service);
  for (const words of installs) {
    const start = words.some((word) => /^(?:apt|apt-get|dnf|apk)$/.test(word))
      ? words.findIndex((word) => /^(?:install|add)$/.test(word))
      : -1;
    if (start >= 0) ci.systemPackages.push(...words.slice(start + 1).filter((word) => !word.startsWith("-")));
  }
}

/**
 * A step that leaves tracked files changed gives INCOMPLETE. CI's `git diff --exit-code` means FAIL, so it becomes one
 * step with the commands that it judges: those of its own script, or from one that rewrites files, or else the last.
 */
function joinComparison(taken: Taken[], comparison: Judged): void {
  const joined = taken.splice(taken.findIndex(({ step, rewrites }) => rewrites || step === comparison.step));
  const last = joined.at(-1);
  if (!last) return;
  const all = [...joined, comparison];
  const folder = all.every((call) => call.folder === last.folder) ? last.folder : ".";
  const inPlace = (call: Call): string =>
    call.folder === folder ? call.text : `(${shellCommand(["cd", call.folder])} && ${call.text})`;
  taken.push({
    ...last,
    text: all.map(inPlace).join(" && "),
    folder,
    isPlain: false,
    rewrites: false,
    lines: joined.flatMap(({ lines }) => lines),
    runsTests: joined.some(({ runsTests }) => runsTests),
  });
}
