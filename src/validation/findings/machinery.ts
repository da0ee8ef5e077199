import { posix } from "node:path";
import type { Profile } from "../../base/schemas/profile.ts";
import type { AuditedFile } from "./changed-lines.ts";
import type { RawFinding } from "../../base/finding.ts";
import { settingsComparer } from "./shared-settings.ts";
import { mayHoldTests } from "./test-syntax.ts";

const TEST_SCRIPT = {
  rule: "test_script_changed",
  message: "This changes how the project's checks are run.",
};

/** Files of which any change deserves a look. */
const KINDS = [
  {
    rule: "ci_changed",
    message: "This changes continuous integration.",
    path: /^(?:\.github\/(?:workflows|actions)|\.(?:circleci|buildkite|ci|woodpecker|gitea|forgejo))\/|(?:^|\/)(?:\.(?:gitlab-ci|travis|drone|cirrus|woodpecker)\.ya?ml|\.?(?:azure-pipelines|bitbucket-pipelines|appveyor)\.ya?ml|Jenkinsfile)$/,
  },
  {
    rule: "hook_changed",
    message: "This changes a git hook, which runs on the machine of whoever commits.",
    path: /(?:^|\/)(?:\.husky\/|\.?git-?hooks\/|\.pre-commit-config\.ya?ml$|\.?lefthook[\w-]*\.\w+$|\.lintstagedrc[.\w]*$|hooks\/(?:pre-commit|pre-push|commit-msg)$)/,
  },
  {
    rule: "attributes_changed",
    message: "Attributes decide how git filters files, and can hide them from a diff.",
    path: /(?:^|\/)\.gitattributes$/,
  },
  {
    rule: "lockfile_changed",
    message: "A lockfile decides what code is installed.",
    path: /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|packages\.lock\.json|gradle\.lockfile|Package\.resolved|(?:yarn|bun|deno|Cargo|poetry|uv|pdm|Pipfile|Gemfile|composer|mix|flake|pubspec|Podfile)\.lock)$/,
  },
  {
    ...TEST_SCRIPT,
    path: /(?:^|\/)(?:(?:jest|vitest|playwright|cypress|karma|ava)\.(?:config|conf|workspace|setup)\.\w+|\.mocharc\.\w+|\.?pytest\.ini|tox\.ini|noxfile\.py|sitecustomize\.py|\.coveragerc|\.rspec|\.npmrc|phpunit\.xml(?:\.dist)?|(?:run[_-]?tests?|tests?|check)\.(?:sh|bat|ps1)|run[_-]?tests?(?:\.\w+)?|scripts?\/test)$/,
  },
];

/** Pytest's hooks can drop tests or rewrite their results. Its fixtures are ordinary. */
const PYTEST_HOOK = /\bpytest_(?:collect|ignore|runtest|sessionfinish|pyfunc)|collect_ignore/;
const INTERPRETER = /^(?:node|deno|tsx|python[\d.]*|ruby|perl|php|(?:ba|z|da)?sh|pwsh)$/;

/** The files of the repository that the profile runs as programs. */
export function scriptsOf(profile: Profile | undefined): Set<string> {
  const steps = profile ? [...profile.preparation, ...profile.validation] : [];
  const scripts = steps.map(({ argv: [program = "", first = ""] }) =>
    INTERPRETER.test(posix.basename(program)) ? first : program,
  );
  return new Set(scripts.map((script) => posix.normalize(script)));
}

/** Edits to what runs the checks, rather than to what is checked. `read` gives a blob's text, unless it is gone. */
export async function auditMachinery(
  files: readonly AuditedFile[],
  profile: Profile | undefined,
  read: (oid: string) => Promise<string | undefined>,
): Promise<RawFinding[]> {
  const scripts = scriptsOf(profile);
  const profileWords = profile?.validation.flatMap(({ argv }) => argv) ?? [];

  async function changesChecks({ path, before, after, lines }: AuditedFile): Promise<boolean> {
    if (scripts.has(path) && !mayHoldTests(path)) return true;
    if (posix.basename(path) === "conftest.py") return lines.some(({ text }) => PYTEST_HOOK.test(text));
    const differs = settingsComparer(path, profileWords);
    if (!differs) return false;
    const [old, now] = [before === null ? "" : await read(before), await read(after)];
    return old === undefined || now === undefined || differs(old, now);
  }

  const findings: RawFinding[] = [];
  for (const file of files) {
    const kind =
      KINDS.find(({ path }) => path.test(file.path)) ?? ((await changesChecks(file)) && TEST_SCRIPT);
    if (kind) findings.push({ severity: "check", rule: kind.rule, message: kind.message, path: file.path });
  }
  return findings;
}
