import { posix } from "node:path";
import type { Step } from "../../base/schemas/profile.ts";
import { placed } from "../placed.ts";
import { NOT_BUILT, type Ci, type LeftOut } from "./ci/checks.ts";
import { CONFIGURES, essence, PYTHON_TOOL } from "./ci/kinds.ts";
import { hasTests, holds, type Part } from "./parts.ts";
import { inShell, type Check } from "./project.ts";

export interface PlannedStep extends Step {
  from: string;
}

export interface Plan {
  parts: Part[];
  preparation: PlannedStep[];
  validation: PlannedStep[];
  runsTests: boolean;
  leftOut: LeftOut[];
}

const STARTS_BUILD = new RegExp(`${CONFIGURES.source}|^ctest .*--build-and-test`);

/** The same for two ways to write one command. */
export function signatureOf(argv: readonly string[]): string {
  const words = argv.filter(
    (word, at) =>
      !(at === 1 && word === "run") && !/^(?:-v|--verbose|-q|--offline|--batch-mode|-B)$/.test(word),
  );
  return essence(words).join(" ");
}

/** CI's checks, prepared by the toolchains that they use, and each toolchain's own steps where CI leaves its tests open. */
export function planOf(ci: Ci, found: readonly Part[]): Plan {
  const hasOwnBuild = found.some((part) => part.replaces !== undefined);
  const leftOut = ci.leftOut.filter(({ why }) => why !== NOT_BUILT || !hasOwnBuild);
  const usesPart = (check: Check, part: Part): boolean =>
    check.lines.some((line) => part.programs.test(line)) &&
    (part === ownerOf(check, part) || check.argv?.[0] === "make");
  /** Of the parts with one toolchain, the innermost around the check, or else the first. */
  const ownerOf = (check: Check, like: Part): Part | undefined => {
    const alike = found.filter(({ programs }) => programs.source === like.programs.source);
    return alike.findLast(({ folder }) => holds(folder, check.folder)) ?? alike[0];
  };
  const isMentioned = (part: Part): boolean => ci.lines.some((line) => part.programs.test(line));
  const isReplaced = (check: Check): boolean =>
    found.some((part) => isMentioned(part) && part.replaces?.(check));

  // A recipe's own build stands for CI's first, which ends where the next begins.
  const replaced = ci.checks.filter(isReplaced);
  const next = replaced.filter(({ lines }) => lines.some((line) => STARTS_BUILD.test(line)))[1];
  for (const { text, from } of next ? replaced.slice(replaced.indexOf(next)) : [])
    leftOut.push({ what: text, from, why: "only CI's first configuration is built" });

  const checks = ci.checks.filter((check) => {
    if (isReplaced(check)) return false;
    const [tool = ""] = check.lines[0]?.split(" ") ?? [];
    if (!PYTHON_TOOL.test(tool) || found.some((part) => usesPart(check, part))) return true;
    leftOut.push({ what: check.text, from: check.from, why: "there is no Python project to install it for" });
    return false;
  });
  const ciRunsTests = checks.some(({ runsTests }) => runsTests);
  const ciNamesPart = found.some((part) => isMentioned(part) && hasTests(part));

  const validation: PlannedStep[] = checks.map((check) => {
    const part = found.findLast((each) => each.adopt && usesPart(check, each));
    const argv =
      part?.adopt?.(check, posix.relative(check.folder, part.folder) || ".") ??
      check.argv ??
      inShell(check.text);
    return {
      name: nameIn(check.folder, check.text),
      argv: placed(argv, check.folder, check.variables),
      from: check.from,
    };
  });

  const parts: Part[] = [];
  const early: PlannedStep[] = [];
  const late: PlannedStep[] = [];
  let runsTests = ciRunsTests;
  for (const part of found) {
    const from = posix.join(part.folder, part.from);
    const planned = ({ name, argv }: Step): PlannedStep => ({
      name: nameIn(part.folder, name),
      argv: placed(argv, part.folder),
      from,
    });
    const own = checks.filter((check) => usesPart(check, part));
    const rival = rivalOf(part, found, isMentioned);
    const isUnused =
      rival !== undefined || (!isMentioned(part) && !ci.isPartial && (ciRunsTests || ciNamesPart));
    if (isUnused && hasTests(part) && part.preparation.length + (part.fromSource?.length ?? 0) > 0)
      leftOut.push({
        what: part.toolchain,
        from,
        why: rival ? `${rival.toolchain} builds the same code` : "CI does not use it",
      });
    const isTested = own.some((check) => check.runsTests);
    // A recipe's last step is its tests. A job that could not be read may run the checks before them.
    const wanted = isUnused
      ? []
      : isTested
        ? part.validation.slice(0, ci.isPartial ? -1 : 0)
        : part.validation;
    const added = wanted.filter(
      ({ argv }) => !isBarred(ci, argv) && (hasTests(part) || ci.isPartial || own.length === 0),
    );
    if (own.length === 0 && added.length === 0) continue;
    parts.push(part);
    validation.push(...added.map(planned));
    runsTests ||= hasTests(part) && added.at(-1) === part.validation.at(-1);
    const prepared =
      part.prepareFor?.([...own, ...ci.checks.filter((check) => part.replaces?.(check))]) ?? part;
    early.push(...prepared.preparation.map(planned));
    late.push(...(prepared.fromSource ?? []).map(planned));
  }
  const kept = distinct(validation);
  const lines = new Set(kept.map(({ argv }) => signatureOf(argv)));
  for (const { name, argv, from } of validation) {
    if (argv[0] === "env" && !lines.has(signatureOf(argv)))
      leftOut.push({ what: name, from, why: "an earlier step runs it with other variables" });
  }
  return { parts, preparation: distinct([...early, ...late]), validation: kept, runsTests, leftOut };
}

/** Maven and Gradle in one folder build the same code. The one that CI uses is kept, or else Maven. */
function rivalOf(part: Part, all: readonly Part[], isMentioned: (part: Part) => boolean): Part | undefined {
  const java = all.filter(
    ({ folder, toolchain }) => folder === part.folder && ["maven", "gradle"].includes(toolchain),
  );
  const kept = java.find(isMentioned) ?? java[0];
  return java.includes(part) && kept !== part && !isMentioned(part) ? kept : undefined;
}

/** Whether CI runs the same program and task, and could not be followed for want of a secret or a service. */
function isBarred({ barred }: Ci, argv: readonly string[]): boolean {
  const task = (words: readonly string[]): string =>
    signatureOf(words)
      .split(" ")
      .filter((word) => !/^-|\//.test(word))
      .slice(0, 2)
      .join(" ");
  return barred.some((line) => task(line.split(" ")) === task(argv) || line.startsWith(`${task(argv)} `));
}

function nameIn(folder: string, text: string): string {
  const name = text.replace(/\s+/g, " ");
  return folder === "." ? name : `${folder}: ${name}`;
}

function distinct(steps: readonly PlannedStep[]): PlannedStep[] {
  const withoutVariables = (argv: string[]): string[] =>
    argv[0] === "env" ? argv.slice(1).filter((word) => !/^\w+=/.test(word)) : argv;
  const signatures = steps.map(({ argv }) => signatureOf(withoutVariables(argv)));
  return steps.filter((_, at) => signatures.indexOf(signatures[at] ?? "") === at);
}
