import { posix } from "node:path";
import { MODE } from "../../base/tree.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish } from "../../base/git/private-store.ts";
import type { Repository } from "../../base/git/repository.ts";
import { MAX_SERVICES, MAX_STEPS, type Step } from "../../base/schemas/profile.ts";
import { redact } from "../../base/secrets/scan.ts";
import { clip, plural } from "../../base/text.ts";
import type { Detected } from "../detection.ts";
import { readCi, type LeftOut } from "./ci/checks.ts";
import type { Machine } from "./machine.ts";
import { commandsOf, findParts, type Part } from "./parts.ts";
import { planOf, type PlannedStep } from "./plan.ts";
import type { Project } from "./project.ts";
import { versionNotes, wishesInFiles } from "./versions.ts";

/** Of a longer file, only the start is read. */
const MAX_TEXT_BYTES = 4 * 1024 * 1024;
const MAX_NAME_CHARS = 70;

/** A profile and commands for what HEAD holds. It runs nothing of the project's, and reads no file that `isProtected`. */
export async function detectProfile(
  repository: Repository,
  machine: Machine,
  isProtected: (path: string) => boolean = () => false,
): Promise<Detected> {
  using objects = openObjects(repository);
  const tree = objects.tree(treeish(repository, repository.head));
  const paths = await tree.paths();
  const known = new Set(paths);
  const unread = new Set<string>();
  const detected = await detectIn(
    {
      paths,
      has: (path) => known.has(path),
      async text(path) {
        if (known.has(path) && isProtected(path)) unread.add(path);
        const entry = known.has(path) && !unread.has(path) ? await tree.entry(path) : undefined;
        const isFile = entry?.mode === MODE.file || entry?.mode === MODE.executable;
        return isFile
          ? new TextDecoder().decode((await tree.content(entry.oid)).subarray(0, MAX_TEXT_BYTES))
          : "";
      },
    },
    machine,
  );
  const hidden =
    unread.size > 0
      ? [`${plural(unread.size, "file")} of the project's CI or build: protected files are not read.`]
      : [];
  return { ...detected, left_out: [...hidden, ...detected.left_out] };
}

export async function detectIn(project: Project, machine: Machine): Promise<Detected> {
  const ci = await readCi(project, machine);
  const plan = planOf(
    ci,
    await findParts(
      project,
      machine,
      ci.checks.map(({ folder }) => folder),
    ),
  );
  const { parts } = plan;
  const surplus = plan.validation
    .slice(MAX_STEPS)
    .map(({ name, from }) => ({ what: name, from, why: `a profile has ${MAX_STEPS} checks at most` }));
  const left_out = await describe([...plan.leftOut, ...surplus]);
  if (plan.validation.length === 0)
    return { toolchains: [], steps_from: {}, commands: {}, left_out, notes: [] };

  const steps_from: Record<string, string> = {};
  /** Results know a step by its name, so each gets one of its own. */
  const named = ({ name, argv, from }: PlannedStep): Step => {
    const short = clip(name, MAX_NAME_CHARS);
    let unique = short;
    for (let number = 2; Object.hasOwn(steps_from, unique); number++) unique = `${short} (${number})`;
    steps_from[unique] = clip(from, 120);
    return { name: unique, argv };
  };
  const preparation = plan.preparation.slice(0, MAX_STEPS).map(named);
  const validation = plan.validation.slice(0, MAX_STEPS).map(named);
  const programs = new Set([...preparation, ...validation].map(({ argv: [program = ""] }) => program));
  const missing = [...programs].filter((program) => !program.includes("/") && !machine.has(program));
  const cache = cacheOf(parts);
  const services = ci.services.slice(0, MAX_SERVICES);
  return {
    toolchains: [...new Set(parts.map(({ toolchain }) => toolchain))],
    profile: {
      ...(preparation.length > 0 && { preparation }),
      ...(services.length > 0 && { services }),
      validation,
      ...(cache && { cache }),
    },
    steps_from,
    commands: commandsOf(parts),
    left_out,
    notes: [
      ...(plan.runsTests ? [] : ["No step runs tests, so a PASS means only that the other checks pass."]),
      ...(await versionNotes([...(await wishesInFiles(project)), ...ci.wishes], machine)),
      ...(missing.length > 0 ? [`Not installed: ${missing.join(", ")}.`] : []),
      ...(ci.systemPackages.length > 0
        ? [
            `CI installs system packages, which may be missing here: ${clip([...new Set(ci.systemPackages)].join(", "), 200)}.`,
          ]
        : []),
      ...new Set(parts.flatMap(({ notes = [] }) => notes)),
    ],
  };
}

function cacheOf(parts: readonly Part[]): { outputs: string[]; key_files: string[] } | undefined {
  const all = (key: "outputs" | "key_files"): string[] =>
    parts.flatMap(({ cache, folder }) => cache?.[key].map((path) => posix.join(folder, path)) ?? []);
  return parts.some(({ cache }) => cache)
    ? { outputs: all("outputs"), key_files: all("key_files") }
    : undefined;
}

/** One sentence for each job and reason. */
function describe(leftOut: readonly LeftOut[]): Promise<string[]> {
  const groups = new Map<string, Set<string>>();
  for (const { what, from, why } of leftOut) {
    const key = `(${clip(from, 120)}): ${clip(why, 160)}.`;
    groups.set(key, (groups.get(key) ?? new Set<string>()).add(what));
  }
  return Promise.all(
    [...groups].map(async ([key, all]) => {
      const texts = await Promise.all(
        [...all].slice(0, 2).map(async (what) => clip((await redact(what)).replace(/\s+/g, " "), 80)),
      );
      return `${texts.join("; ")}${all.size > 2 ? `; and ${all.size - 2} more` : ""} ${key}`;
    }),
  );
}
