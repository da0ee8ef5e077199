import type { Project } from "./project.ts";
import type { Tasks } from "./task-runners.ts";

const RULE = /^([^\s:=#][^:=#\n]*)::?(?![:=])([^\n#]*).*((?:\n(?:\t.*|#.*)?(?=\n|$))*)/gm;

/** The rules as shell scripts. A variable with a plain value is filled in, and any other stays a variable. */
export async function readMakefile(project: Project): Promise<Tasks> {
  const file = ["GNUmakefile", "makefile", "Makefile"].find((name) => project.has(name));
  const text = (file ? await project.text(file) : "").replaceAll("\r", "").replaceAll("\\\n", " ");
  const settings = [...text.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*([^$#\n]{0,200})$/gm)];
  const values = new Map([
    ["MAKE", "make"],
    ...settings.map(([, name = "", value = ""]) => [name, value] as const),
  ]);
  const fill = (part: string): string =>
    part.replace(/\$\$|\$[({](\w+)[)}]/g, (_, name?: string) =>
      name === undefined ? "$" : (values.get(name) ?? `\${${name}}`),
    );
  const tasks: Tasks = new Map();
  for (const [, names = "", needs = "", body = ""] of text.matchAll(RULE)) {
    for (const name of names.split(/\s+/).filter((each) => each !== "" && !each.startsWith("."))) {
      const earlier = tasks.get(name) ?? { needs: [], script: "" };
      const script = earlier.script + fill(body).replace(/^\t[\s@+-]*/gm, "");
      tasks.set(name, { needs: [...earlier.needs, ...fill(needs).trim().split(/\s+/)], script });
    }
  }
  return tasks;
}
