import { homedir } from "node:os";
import { expandPath } from "../../base/paths.ts";
import { environmentFacts } from "../../sandbox/identity.ts";
import type { SandboxSettings } from "../../sandbox/settings.ts";
import { stepVariables } from "../../sandbox/variables.ts";
import { describeCheckout, describeTags } from "../../worktree/checkout/describe.ts";
import type { CheckoutRules } from "../../worktree/checkout/source.ts";
import type { WorktreeSettings } from "../../worktree/settings.ts";
import type { Step } from "../../base/schemas/profile.ts";
import { digestFacts, type Fact } from "./facts.ts";
import { chosenVersions, namedPrograms, programsOnPath } from "./programs.ts";
import { stampFile, stampFolder, stampTree } from "./stamps.ts";

/** Where steps run. A workspace is one. */
export interface Setting extends SandboxSettings {
  root: string;
  worktrees: WorktreeSettings;
}

/** All that decides what steps do, besides the tree and the steps themselves. The words serve where no fact can be named. */
export const INPUTS = {
  environment: "the sandbox, the container or its image, or a settings file in your home",
  checkout: "the way in which files are checked out",
  files: "a file that is copied in or granted",
  variables: "a variable that is passed on",
  programs: "a step's program",
  tags: "a tag",
  // These two differ between a server and a terminal, even when nothing has changed.
  inherited: "PATH, the locale or another inherited variable",
  path: "a program on PATH",
};

export type InputName = keyof typeof INPUTS;

/** A digest of each. */
export type Inputs = Record<InputName, string>;

/** What a list of tasks has already found out. It is dropped as soon as the running code yields. */
const recent = new Map<string, Inputs>();

/** The one description of a run's inputs, as they are now. The verdict's key and the cache's are made from it. */
export function describeInputs(stateDir: string, setting: Setting, steps: readonly Step[]): Inputs {
  const question = JSON.stringify([stateDir, setting, steps.flatMap((step) => step.argv)]);
  const inputs = recent.get(question) ?? {
    ...describeSharedInputs(stateDir, setting, steps),
    tags: digestFacts(
      stateDir,
      Object.entries(describeTags(setting.root)).map(([name, id]) => [`the tag ${name}`, id]),
    ),
    ...describeInherited(stateDir, setting),
  };
  if (recent.size === 0) queueMicrotask(() => recent.clear());
  recent.set(question, inputs);
  return inputs;
}

type InheritedName = "inherited" | "path";

/** The part of the description on which a server and a terminal agree, and which an install depends on. */
export function describeSharedInputs(
  stateDir: string,
  setting: Setting,
  steps: readonly Step[],
  rules?: CheckoutRules,
): Omit<Inputs, InheritedName | "tags"> {
  const { root, worktrees, sandbox_allow: allow, container } = setting;
  const digest = (facts: Fact[]): string => digestFacts(stateDir, facts);
  const { passed, path } = variablesOf(setting);
  const argv = steps.flatMap((step) => step.argv);
  const checkout = describeCheckout(root, worktrees, rules);
  // A container has neither the programs of this machine, nor what the owner grants here.
  const granted = (container ? [] : (allow?.read ?? [])).map((grant) => expandPath(grant, homedir()));
  return {
    environment: digest(Object.entries(environmentFacts(setting, stateDir))),
    checkout: digest([
      [INPUTS.checkout, checkout.digest],
      ...namedPrograms(checkout.filters, process.env["PATH"], root),
    ]),
    files: digest([
      ...checkout.copies.map((copy): Fact => [copy, stampTree(copy)]),
      ...granted.flatMap((grant): Fact[] => [[grant, stampFile(grant)], ...stampFolder(grant, () => true)]),
    ]),
    variables: digest(passed.map(variableFact)),
    programs: digest(container ? [] : [...namedPrograms(argv, path), ...chosenVersions()]),
  };
}

function describeInherited(stateDir: string, setting: Setting): Pick<Inputs, InheritedName> {
  const { inherited, path } = variablesOf(setting);
  return {
    inherited: digestFacts(stateDir, inherited.map(variableFact)),
    path: digestFacts(stateDir, setting.container ? [] : programsOnPath(path)),
  };
}

function variableFact([name, value]: Variable): Fact {
  return [`the variable ${name}`, value];
}

type Variable = [name: string, value: string];

/** What steps get, sorted by name: those that the owner's settings pass on or set, and the others. */
function variablesOf(setting: Setting): { passed: Variable[]; inherited: Variable[]; path?: string } {
  const { root, sandbox_allow: allow, container } = setting;
  const { HOME: _replaced, ...variables } = stepVariables(setting, root);
  const usual = stepVariables({ container }, root);
  const isPassed = ([name, value]: Variable): boolean =>
    value !== usual[name] || Boolean(allow?.env?.includes(name));
  const sorted = Object.entries(variables).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    passed: sorted.filter(isPassed),
    inherited: sorted.filter((variable) => !isPassed(variable)),
    path: variables["PATH"],
  };
}
