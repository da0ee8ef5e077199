import { anyRecord, listOf, optionalText } from "./ci/job.ts";
import { readYaml } from "./ci/yaml.ts";
import { readMakefile } from "./make.ts";
import { step, type Project, type Recipe } from "./project.ts";

/** A task runner's targets, the first being its default. */
export type Tasks = Map<string, { needs: string[]; script: string }>;

export async function readJustfile(project: Project): Promise<Tasks> {
  const text = await project.text(
    ["justfile", "Justfile", ".justfile"].find((name) => project.has(name)) ?? "justfile",
  );
  const recipes = text
    .replaceAll("\r", "")
    .matchAll(/^@?([\w-]+)[^:\n]*:(?!=)(.*)((?:\n(?:[ \t].*)?(?=\n|$))*)/gm);
  return new Map(
    [...recipes].map(([, name = "", needs = "", body = ""]) => [
      name,
      { needs: needs.trim().split(/\s+/), script: body.replace(/^\s*@/gm, "").replaceAll("{{", "${{") },
    ]),
  );
}

export async function readTaskfile(project: Project): Promise<Tasks> {
  const text = await project.text(
    ["Taskfile.yml", "Taskfile.yaml"].find((name) => project.has(name)) ?? "Taskfile.yml",
  );
  const tasks = Object.entries(anyRecord.parse(readYaml(text)?.["tasks"])).map(([name, written]) => {
    const { cmds, cmd, deps } = anyRecord.parse(written);
    const commands = listOf(cmds ?? cmd ?? written);
    const at = (key: string, item: unknown): string[] =>
      [optionalText.parse(anyRecord.parse(item)[key]) ?? []].flat();
    const needs = [
      ...listOf(deps).flatMap((item) => optionalText.parse(item) ?? at("task", item)),
      ...commands.flatMap((item) => at("task", item)),
    ];
    const lines = commands.flatMap((item) => optionalText.parse(item) ?? at("cmd", item));
    return [name, { needs, script: lines.join("\n").replaceAll("{{", "${{") }] as const;
  });
  return new Map(tasks);
}

/** What these targets run, after the targets that they need. */
export function scriptOfTargets(tasks: Tasks, targets: readonly string[]): string {
  const seen = new Set<string>();
  function linesOf(name: string): string[] {
    const task = seen.has(name) ? undefined : tasks.get(name);
    seen.add(name);
    return task ? [...task.needs.flatMap(linesOf), task.script] : [];
  }
  return (targets.length > 0 ? targets : [...tasks.keys()].slice(0, 1)).flatMap(linesOf).join("\n");
}

/** For a project that has no toolchain but its task runner. */
export async function taskRecipe(project: Project): Promise<Recipe | undefined> {
  const runners = [
    ["make", "Makefile", await readMakefile(project)],
    ["just", "justfile", await readJustfile(project)],
    ["task", "Taskfile.yml", await readTaskfile(project)],
  ] as const;
  for (const [runner, from, tasks] of runners) {
    const [test, format] = [
      ["test", "check", "tests"],
      ["format", "fmt"],
    ].map((names) => names.find((name) => tasks.has(name)));
    if (test === undefined) continue;
    return {
      toolchain: runner,
      from,
      programs: /^(?:make|just|task)\b/,
      preparation: [],
      validation: [step([runner, test])],
      commands: { test: [runner, test], ...(format !== undefined && { format: [runner, format] }) },
    };
  }
  return undefined;
}
