import type { Project } from "../project.ts";
import { anyRecord, listOf, optionalText, type Job } from "./job.ts";
import { assignmentsIn } from "./shell.ts";
import { readYaml } from "./yaml.ts";

const FILE = ".travis.yml";

const texts = (value: unknown): string[] => listOf(value).flatMap((each) => optionalText.parse(each) ?? []);

/** The top level's job, with the first choice of its variables. Without a `script` it runs what the toolchain would. */
export async function travisJobs(project: Project): Promise<Job[][]> {
  const file = project.has(FILE) ? readYaml(await project.text(FILE)) : undefined;
  if (file?.["script"] === undefined) return [];
  const { global, jobs, matrix } = anyRecord.parse(file["env"]);
  const settings = [...texts(global), ...texts(jobs ?? matrix ?? file["env"]).slice(0, 1)];
  const words = settings.flatMap((line) => line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []);
  const env = assignmentsIn(words.map((word) => word.replace(/=(["'])(.*)\1$/, "=$2")));
  // One shell runs them all, so a `cd` lasts.
  const text = [...texts(file["install"]), ...texts(file["before_script"]), ...texts(file["script"])].join(
    "\n",
  );
  const services = texts(file["services"]).map((name) => ({
    host: name,
    image: name.replace(/-server$/, ""),
    env: {},
  }));
  return [[{ from: FILE, steps: [{ text, folder: ".", env }], services, versions: {} }]];
}
