import { posix } from "node:path";
import * as z from "zod";
import type { Project } from "../project.ts";
import { PUBLISHES, scriptOfAction, versionsInMatrix, versionsOfAction } from "./actions.ts";
import { interpolate, truthOf, type Scope } from "./expression.ts";
import {
  anyRecord,
  DEPLOYS,
  listOf,
  mapValues,
  MAY_FAIL,
  NEEDS_SECRET,
  optionalText,
  textRecord,
  type Job,
  type JobService,
} from "./job.ts";
import { choicesOf } from "./matrix.ts";
import { readYaml } from "./yaml.ts";

const shared = {
  if: optionalText,
  uses: optionalText,
  with: textRecord,
  env: textRecord,
  "continue-on-error": optionalText,
};
const defaults = z.object({ run: textRecord }).catch({ run: {} });
const stepSchema = z.object({
  ...shared,
  run: optionalText,
  shell: optionalText,
  "working-directory": optionalText,
});
const jobSchema = z.object({
  ...shared,
  defaults,
  "runs-on": z.unknown().optional(),
  environment: z.unknown().optional(),
  strategy: anyRecord,
  services: anyRecord,
  steps: z.unknown().optional(),
});
const workflowSchema = z.object({ on: z.unknown().optional(), env: textRecord, defaults, jobs: anyRecord });

type Workflow = z.infer<typeof workflowSchema>;

/** How deep workflows and actions of the repository may call each other. */
const MAX_DEPTH = 3;
const SECRET = /\$\{\{[^}]*\bsecrets\b/;
/** Tokens that only lift a rate limit, or send a report. A check runs without them. */
const OPTIONAL_SECRET = /^(?:GITHUB|GH|CODECOV|COVERALLS(?:_REPO)?|TURBO|NX_CLOUD(?:_ACCESS)?)_TOKEN$/;

const PULL_REQUEST = {
  github: {
    event_name: "pull_request",
    ref: "refs/pull/1/merge",
    ref_name: "1/merge",
    ref_type: "branch",
    workspace: "$PWD",
  },
  runner: { os: "Linux" },
};

/** The jobs that a pull request starts on Linux, each with all the choices of its matrix. */
export async function githubJobs(project: Project): Promise<Job[][]> {
  const files = project.paths.filter((path) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path));
  const workflows = await Promise.all(
    files.map(async (file) => ({ file, workflow: await readWorkflow(project, file) })),
  );
  const started = workflows.filter(({ workflow }) => workflow && isStarted(workflow, "pull_request"));
  // A project whose workflows do not name pull requests checks each push.
  const pushes = started.length > 0 ? "any push" : "push";
  const lists = workflows.map(async ({ file, workflow }) => {
    if (!workflow) return [[{ ...emptyJob(file), obstacle: "it is not valid YAML", isElsewhere: true }]];
    const isRun = isStarted(workflow, "pull_request") || isStarted(workflow, pushes);
    return isRun ? jobsOf(project, file, workflow, {}, 0) : [];
  });
  return (await Promise.all(lists)).flat();
}

async function readWorkflow(project: Project, file: string): Promise<Workflow | undefined> {
  return workflowSchema.safeParse(readYaml(await project.text(file))).data;
}

function isStarted({ on }: Workflow, event: "pull_request" | "push" | "any push"): boolean {
  const events = {
    ...Object.fromEntries(listOf(on).map((name) => [name, {}])),
    ...anyRecord.parse(on),
  } as Scope;
  const name = event === "any push" ? "push" : event;
  if (!(name in events)) return false;
  const { types, tags, branches } = anyRecord.parse(events[name]);
  if (event === "pull_request") return types === undefined || listOf(types).includes("synchronize");
  if (branches === undefined) return tags === undefined;
  return event === "push" || listOf(branches).some((pattern) => pattern === "*" || pattern === "**");
}

function emptyJob(from: string): Job {
  return { from, steps: [], services: [], versions: {} };
}

async function jobsOf(
  project: Project,
  file: string,
  workflow: Workflow,
  inputs: Scope,
  depth: number,
): Promise<Job[][]> {
  const lists = Object.entries(workflow.jobs).map(async ([name, value]): Promise<Job[][]> => {
    const written = jobSchema.parse(anyRecord.parse(value));
    const from = `${file}, job ${name}`;
    const scopes = choicesOf(written.strategy["matrix"])
      .map((matrix) => ({ ...PULL_REQUEST, matrix, inputs }))
      .filter((scope) => truthOf(written.if ?? "true", scope) !== false);
    const [first] = scopes;
    if (!first) return [];
    if (written.uses !== undefined) {
      const path = posix.normalize(written.uses);
      const called = project.has(path) && depth < MAX_DEPTH && (await readWorkflow(project, path));
      const obstacle = `it calls ${written.uses.replace(/@.*/, "")}, which is in another repository`;
      if (!called) return [[{ ...emptyJob(from), obstacle, isElsewhere: true }]];
      const declared = anyRecord.parse(anyRecord.parse(called.on)["workflow_call"])["inputs"];
      return jobsOf(project, path, called, inputsOf(declared, written.with, first), depth + 1);
    }
    const isLinux = (scope: Scope): boolean =>
      !/windows|macos/i.test(interpolate(JSON.stringify(written["runs-on"] ?? ""), scope));
    // Where only another system is tested, its commands are still the best account of the project's checks.
    const hasLinux = scopes.some(isLinux) || /ubuntu/i.test(JSON.stringify(workflow.jobs));
    const chosen = scopes.filter((scope) => !hasLinux || isLinux(scope));
    if (chosen.length === 0) return [[{ ...emptyJob(from), obstacle: "it is for Windows or macOS" }]];
    return [await Promise.all(chosen.map((scope) => jobOf(project, from, workflow, written, scope)))];
  });
  return (await Promise.all(lists)).flat();
}

function inputsOf(declared: unknown, given: Record<string, string>, scope: Scope): Scope {
  const byDefault = Object.entries(anyRecord.parse(declared)).map(([name, input]) => [
    name,
    anyRecord.parse(input)["default"],
  ]);
  const passed = Object.entries(given).map(([name, text]) => {
    const value = interpolate(text, scope);
    return [name, value === "false" ? false : value];
  });
  return Object.fromEntries([...byDefault, ...passed]) as Scope;
}

async function jobOf(
  project: Project,
  from: string,
  workflow: Workflow,
  written: z.infer<typeof jobSchema>,
  outer: Scope,
): Promise<Job> {
  const job = emptyJob(from);
  job.versions = versionsInMatrix(textRecord.parse(outer["matrix"]));
  const ports: Scope = {};
  for (const [host, value] of Object.entries(written.services)) {
    const { service, inner } = serviceOf(host, anyRecord.parse(value), outer);
    job.services.push(service);
    ports[host] = { ports: { [inner]: String(service.port) } };
  }
  const base = { ...outer, job: { services: ports } };
  const jobEnv = mapValues({ ...workflow.env, ...written.env }, (text) => interpolate(text, base));
  const { shell, "working-directory": folder = "." } = { ...workflow.defaults.run, ...written.defaults.run };
  if (written.environment !== undefined) job.obstacle = DEPLOYS;
  else if (truthOf(written["continue-on-error"] ?? "false", base)) job.obstacle = MAY_FAIL;
  /** Where the job checks out the repository, if not at the top. */
  let checkout = ".";

  async function addSteps(steps: unknown, scope: Scope, depth: number): Promise<void> {
    for (const value of listOf(steps)) {
      const step = stepSchema.parse(anyRecord.parse(value));
      if (truthOf(step.if ?? "true", scope) === false) continue;
      const fill = (text: string): string => interpolate(text, scope);
      const [env, inputs] = [{ ...jobEnv, ...mapValues(step.env, fill) }, mapValues(step.with, fill)];
      const name = step.uses?.replace(/@.*/, "");
      const action =
        name?.startsWith("./") && depth < MAX_DEPTH ? await localAction(project, name) : undefined;
      if (action) {
        const own = { ...scope, inputs: inputsOf(action.inputs, step.with, scope) };
        await addSteps(action.steps, own, depth + 1);
        continue;
      }
      Object.assign(job.versions, versionsOfAction(step.uses ?? "", inputs));
      if (name?.startsWith("github/codeql-action")) job.obstacle ??= "it is a scan that GitHub runs";
      const isCheckout = name === "actions/checkout";
      if (isCheckout && !inputs["repository"]) checkout = (inputs["path"] ?? ".").replace("$PWD", ".");
      const bringsFiles = isCheckout ? "repository" in inputs : name === "actions/download-artifact";
      const script = name === undefined ? fill(step.run ?? "") : scriptOfAction(name, inputs);
      const text = script ?? name ?? "";
      const secrets = Object.entries(env).filter(
        ([key, one]) => SECRET.test(one) && !OPTIONAL_SECRET.test(key),
      );
      const obstacles = [
        script === undefined && (PUBLISHES.test(text) ? DEPLOYS : "it is an action, which only GitHub runs"),
        (secrets.length > 0 || SECRET.test(text)) && NEEDS_SECRET,
        truthOf(step["continue-on-error"] ?? "false", scope) === true && MAY_FAIL,
        !/^(?:ba)?sh\b|^\$/.test(fill(step.shell ?? shell ?? "sh")) && "it is not written for a POSIX shell",
      ];
      const place = step["working-directory"] ?? inputs["working-directory"] ?? (name ? checkout : folder);
      job.steps.push({
        text,
        isAction: script === undefined,
        folder:
          posix.relative(posix.join("/", checkout), posix.join("/", fill(place).replace("$PWD", "."))) || ".",
        env,
        obstacle: obstacles.find((obstacle) => obstacle !== false),
        bringsFiles,
      });
    }
  }
  await addSteps(written.steps, { ...base, env: jobEnv }, 0);
  return job;
}

async function localAction(
  project: Project,
  folder: string,
): Promise<{ inputs: unknown; steps: unknown } | undefined> {
  const file = ["action.yml", "action.yaml"]
    .map((name) => posix.join(folder, name))
    .find((path) => project.has(path));
  const { inputs, runs } = (file === undefined ? undefined : readYaml(await project.text(file))) ?? {};
  const { steps } = anyRecord.parse(runs);
  return steps === undefined ? undefined : { inputs, steps };
}

/** `inner` is the port inside the service's container, by which expressions ask for the outer one. */
function serviceOf(host: string, written: Scope, scope: Scope): { service: JobService; inner: string } {
  const fill = (text: string): string => interpolate(text, scope);
  const ports = fill(optionalText.parse(listOf(written["ports"])[0]) ?? "").match(/\d{2,5}(?![\d.])/g) ?? [];
  const image = fill(optionalText.parse(written["image"]) ?? "");
  const env = mapValues(textRecord.parse(written["env"]), fill);
  return { service: { host, image, env, port: Number(ports[0]) || undefined }, inner: ports.at(-1) ?? "" };
}
