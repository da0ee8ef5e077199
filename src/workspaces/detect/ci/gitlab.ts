import type { Tool } from "../machine.ts";
import type { Project } from "../project.ts";
import {
  anyRecord,
  DEPLOYS,
  listOf,
  MAY_FAIL,
  NEEDS_SECRET,
  optionalText,
  type Job,
  type JobService,
} from "./job.ts";
import { choicesOf } from "./matrix.ts";
import { readYaml, REFERENCE } from "./yaml.ts";

type Keys = Record<string, unknown>;

const FILE = ".gitlab-ci.yml";
const NO_JOB =
  /^(?:\.|(?:default|include|stages|variables|workflow|image|services|cache|(?:before|after)_script|pages|spec)$)/;
const MAX_DEPTH = 5;
const IMAGES: Record<string, Tool> = {
  node: "node",
  python: "python",
  golang: "go",
  rust: "rust",
  ruby: "ruby",
};

/** The jobs that a merge request starts, each with all the choices of its matrix. */
export async function gitlabJobs(project: Project): Promise<Job[][]> {
  if (!project.has(FILE)) return [];
  const unread: Job[] = [];
  const seen = new Set<string>();
  async function read(file: string): Promise<Keys> {
    if (seen.has(file)) return {};
    seen.add(file);
    const own = project.has(file) ? readYaml(await project.text(file)) : undefined;
    if (!own) {
      const obstacle = project.has(file) ? "it is not valid YAML" : "it is included from elsewhere";
      unread.push({ from: file, steps: [], services: [], versions: {}, obstacle, isElsewhere: true });
      return {};
    }
    let all: Keys = {};
    for (const entry of listOf(own["include"])) {
      const name = optionalText.parse(entry) ?? optionalText.parse(Object.values(anyRecord.parse(entry))[0]);
      all = merged(all, await read((name ?? "").replace(/^\//, "")));
    }
    return merged(all, own);
  }
  const config = await read(FILE);
  const { image, services, before_script, variables } = config;
  const inherited = { image, services, before_script, variables, ...anyRecord.parse(config["default"]) };
  const jobs = Object.keys(config)
    .filter((name) => !NO_JOB.test(name))
    .map((name) => ({ name, keys: merged(inherited, extended(config, name, 0)) }))
    .filter(({ keys }) => runsForMergeRequests(keys));
  return [...jobs.map(({ name, keys }) => choicesOfJob(config, name, keys)), ...unread.map((job) => [job])];
}

/** As GitLab merges: maps key by key, and anything else whole. */
function merged(base: Keys, own: Keys): Keys {
  const isMap = (value: unknown): value is Keys =>
    typeof value === "object" && !!value && !Array.isArray(value);
  const entries = Object.entries(own).map(([key, value]) => {
    const earlier = base[key];
    return [key, isMap(value) && isMap(earlier) ? merged(earlier, value) : value];
  });
  return { ...base, ...(Object.fromEntries(entries) as Keys) };
}

function extended(config: Keys, name: unknown, depth: number): Keys {
  const own = anyRecord.parse(config[String(name)]);
  const parents = depth < MAX_DEPTH ? listOf(own["extends"]).slice(0, 5) : [];
  return [...parents.map((parent) => extended(config, parent, depth + 1)), own].reduce(merged);
}

/** A list's items, with nested lists and references spelt out. */
function flattened(config: Keys, value: unknown, depth = 0): unknown[] {
  if (!Array.isArray(value) || depth > MAX_DEPTH) return listOf(value);
  const [head, name, ...path] = value as unknown[];
  if (head !== REFERENCE) return value.flatMap((item) => flattened(config, item, depth + 1));
  const target = path.reduce((keys, key) => anyRecord.parse(keys)[String(key)], extended(config, name, 0));
  return flattened(config, target, depth + 1);
}

function runsForMergeRequests({ only, except, rules, when }: Keys): boolean {
  const names = (refs: unknown): boolean => /"(?:merge_requests|branches|pushes)"/.test(JSON.stringify(refs));
  const refs = Array.isArray(only) ? only : anyRecord.parse(only)["refs"];
  if ((refs !== undefined && !names(refs)) || listOf(except).includes("merge_requests")) return false;
  const rule = listOf(rules)
    .map((each) => anyRecord.parse(each))
    .find((each) => {
      const condition = optionalText.parse(each["if"])?.trim() ?? "$CI_COMMIT_BRANCH";
      const isRequest = /==\s*["']merge_request_event|\$CI_MERGE_REQUEST_I?ID\s*(?:$|[&|])/.test(condition);
      return isRequest || (condition === "$CI_COMMIT_BRANCH" && (each["when"] !== "never" || !each["if"]));
    });
  if (rules !== undefined && !rule) return false;
  return !["manual", "never", "on_failure"].includes(optionalText.parse(rule?.["when"] ?? when) ?? "");
}

function choicesOfJob(config: Keys, name: string, keys: Keys): Job[] {
  const matrix = listOf(anyRecord.parse(keys["parallel"])["matrix"]).flatMap(choicesOf);
  const lines = [keys["before_script"], keys["script"]].flatMap((part) => flattened(config, part));
  const text = lines.map((line) => optionalText.parse(line) ?? "").join("\n");
  const obstacles = [
    (["environment", "release"].some((key) => key in keys) ||
      /deploy|release|publish/.test(optionalText.parse(keys["stage"]) ?? "")) &&
      DEPLOYS,
    ("secrets" in keys || "id_tokens" in keys) && NEEDS_SECRET,
    "trigger" in keys && "it starts another pipeline",
    keys["allow_failure"] === true && MAY_FAIL,
  ];
  return (matrix.length > 0 ? matrix : [{}]).map((choice) => {
    const env = variablesOf({ ...anyRecord.parse(keys["variables"]), ...choice });
    const [image = "", tag] = filledIn(nameOf(keys["image"]), env).replace(/.*\//, "").split(":");
    const tool = Object.hasOwn(IMAGES, image) ? IMAGES[image] : undefined;
    return {
      from: `${FILE}, job ${name}`,
      steps: [{ text, folder: ".", env }],
      services: flattened(config, keys["services"]).map((service) => serviceOf(service, env)),
      versions: tool && tag ? { [tool]: tag } : {},
      obstacle: obstacles.find((obstacle) => obstacle !== false),
    };
  });
}

function variablesOf(written: Keys): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(written))
    env[name] = filledIn(
      optionalText.parse(value) ?? optionalText.parse(anyRecord.parse(value)["value"]) ?? "",
      env,
    );
  return env;
}

function filledIn(text: string, env: Record<string, string>): string {
  return text.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => env[name] ?? whole).slice(0, 2000);
}

function nameOf(image: unknown): string {
  return optionalText.parse(image) ?? optionalText.parse(anyRecord.parse(image)["name"]) ?? "";
}

function serviceOf(written: unknown, env: Record<string, string>): JobService {
  const { alias, variables } = anyRecord.parse(written);
  const image = filledIn(nameOf(written), env);
  const host = optionalText.parse(alias) ?? image.replace(/:.*/, "").replaceAll("/", "-");
  return { host, image, env: { ...env, ...variablesOf(anyRecord.parse(variables)) } };
}
