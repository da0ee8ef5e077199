import { parse } from "smol-toml";
import * as z from "zod";
import { anyRecord, listOf } from "../ci/job.ts";

const FOR_TESTS = /^(tests?|testing)$/;

const lists = z.record(z.string(), z.array(z.unknown())).catch({});

const poetrySchema = z.object({
  "package-mode": z.boolean().catch(true),
  dependencies: anyRecord,
  "dev-dependencies": anyRecord,
  group: z
    .record(z.string(), z.object({ optional: z.boolean().catch(false), dependencies: anyRecord }))
    .catch({}),
});

const pyprojectSchema = z.object({
  project: z
    .object({
      name: z.string().catch(""),
      dependencies: z.array(z.string()).catch([]),
      "optional-dependencies": lists,
    })
    .optional()
    .catch(undefined),
  "dependency-groups": lists,
  "build-system": anyRecord.transform((table) => Object.keys(table).length > 0),
  tool: z.object({ poetry: poetrySchema.optional() }).catch({}),
});

export type Pyproject = z.infer<typeof pyprojectSchema>;

export function readToml(text: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch {
    // The installer will say what is wrong with it.
    return {};
  }
}

export function readPyproject(text: string): Pyproject {
  return pyprojectSchema.parse(readToml(text));
}

/** The extras or groups for tests. `dev` holds much else, so it counts only where there are none. */
export function forTests(named: Record<string, unknown[]> = {}): string[] {
  const names = Object.keys(named).filter((name) => FOR_TESTS.test(name));
  return names.length === 0 && "dev" in named ? ["dev"] : names;
}

/** The requirements in these extras or groups, and in the groups that they include. */
export function listedIn(named: Record<string, unknown[]> = {}, names = forTests(named)): string[] {
  const groups = new Set(names);
  const requirements: string[] = [];
  // The loop reaches the groups that it adds.
  for (const group of groups) {
    for (const item of listOf(named[group])) {
      if (typeof item === "string") requirements.push(item);
      else groups.add(String(anyRecord.parse(item)["include-group"]));
    }
  }
  return requirements;
}

/** The names of what `poetry install` installs on any system. pip cannot read Poetry's own form of a version. */
export function poetryPackages({ tool: { poetry } }: Pyproject): string[] {
  if (!poetry) return [];
  const groups = Object.values(poetry.group).filter(({ optional }) => !optional);
  const tables = [
    poetry.dependencies,
    poetry["dev-dependencies"],
    ...groups.map(({ dependencies }) => dependencies),
  ];
  const isConditional = (wanted: unknown): boolean =>
    ["optional", "path", "git", "python", "markers"].some((key) => key in anyRecord.parse(wanted));
  return tables.flatMap((table) =>
    Object.keys(table).filter((name) => name !== "python" && !isConditional(table[name])),
  );
}
