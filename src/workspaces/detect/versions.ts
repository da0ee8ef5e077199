import { TOOLS, type Machine, type Tool } from "./machine.ts";
import type { Project } from "./project.ts";

/** The versions of a tool that one source accepts. */
export interface Wish {
  tool: Tool;
  versions: string[];
  from: string;
}

const FIRST_LINE = /^\s*([^\s#]+)/m;

const VERSION_FILES: [Tool, string, RegExp][] = [
  ["node", ".nvmrc", FIRST_LINE],
  ["node", ".node-version", FIRST_LINE],
  ["node", "package.json", /"engines"\s*:\s*\{[^}]*"node"\s*:\s*"(>=\s*v?[\d.]+)"/],
  ["python", ".python-version", FIRST_LINE],
  ["python", "pyproject.toml", /^requires-python\s*=\s*["'](>=\s*[\d.]+)/m],
  ["go", ".go-version", FIRST_LINE],
  ["go", "go.mod", /^go (\d[\d.]*)/m],
  ["rust", "rust-toolchain.toml", /^\s*channel\s*=\s*["']([^"']+)/m],
  ["rust", "rust-toolchain", /^(?:\s*channel\s*=\s*["'])?(\d[\d.]*|nightly|beta)/m],
  ["java", ".java-version", FIRST_LINE],
  ["ruby", ".ruby-version", FIRST_LINE],
  ...TOOLS.flatMap((tool) => {
    const name = { node: "node(?:js)?", go: "go(?:lang)?" }[tool as string] ?? tool;
    const setting = new RegExp(String.raw`^${name}\s*=\s*["']([^"']+)`, "m");
    return [
      [tool, ".tool-versions", new RegExp(String.raw`^${name}\s+(\S+)`, "m")],
      [tool, "mise.toml", setting],
      [tool, ".mise.toml", setting],
    ] as [Tool, string, RegExp][];
  }),
];

export async function wishesInFiles(project: Project): Promise<Wish[]> {
  const wishes = VERSION_FILES.filter(([, file]) => project.has(file)).map(async ([tool, from, pattern]) => {
    const version = pattern.exec(await project.text(from))?.[1];
    return version === undefined
      ? []
      : [{ tool, versions: [from === "go.mod" ? `>=${version}` : version], from }];
  });
  return (await Promise.all(wishes)).flat();
}

/** How many leading numbers tell one release of a tool from another. */
const SIGNIFICANT: Record<Tool, number> = { node: 1, java: 1, python: 2, go: 2, rust: 2, ruby: 2 };
const OTHER_KIND = /nightly|beta|pypy|graal|jruby|truffle|head|-dev|canary|\dt$/;

/** 0 if the installed version is what is asked for, or if that is only a name such as `stable`. Infinite for a preview. */
export function distance(tool: Tool, asked: string, installed: string | undefined): number {
  if (OTHER_KIND.test(asked)) return Infinity;
  const wanted = /\d+(?:\.\d+)*/.exec(asked)?.[0].split(".").slice(0, SIGNIFICANT[tool]);
  if (wanted === undefined) return 0;
  const rank = (numbers: string[]): number => numbers.reduce((sum, part) => sum * 1000 + Number(part), 0);
  // With nothing to compare with, the newest is the closest.
  if (installed === undefined) return 1 / (1 + rank(wanted));
  const lead = rank(wanted) - rank(installed.split(".").slice(0, wanted.length));
  return /^(?:>=|\^\d+\.)/.test(asked) && !(tool === "node" && asked.startsWith("^"))
    ? Math.max(lead, 0)
    : Math.abs(lead);
}

/** One note for each tool that is installed in another version than a source asks for. */
export async function versionNotes(wishes: readonly Wish[], machine: Machine): Promise<string[]> {
  const notes = TOOLS.map(async (tool) => {
    const own = wishes.filter((wish) => wish.tool === tool);
    const installed = own.length > 0 ? await machine.version(tool) : undefined;
    const unmet = own.find(({ versions }) => versions.every((asked) => distance(tool, asked, installed) > 0));
    return installed === undefined || unmet === undefined
      ? []
      : [`${unmet.from} asks for ${tool} ${listed(unmet.versions)}, and ${installed} is installed.`];
  });
  return (await Promise.all(notes)).flat();
}

function listed(versions: readonly string[]): string {
  return versions.length > 4 ? `${versions[0]} to ${versions.at(-1)}` : versions.join(" or ");
}
