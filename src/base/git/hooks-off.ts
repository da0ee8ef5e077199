import { devNull } from "node:os";

/** The events that git raises in a repository that it does not serve. */
const EVENTS = `
  applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
  pre-rebase post-checkout post-merge post-rewrite pre-push pre-auto-gc post-index-change reference-transaction`
  .trim()
  .split(/\s+/);

/** The variable that `namedHooksOff` refers to. */
export const HOOKS_OFF_ENV = { PATCHGATE_HOOK_ENABLED: "false" };

/** Hook files are looked for where there are none. Hooks defined in the configuration are off by their event. */
export const HOOKS_OFF_CONFIG = [
  `core.hooksPath=${devNull}`,
  ...EVENTS.map((event) => `hook.${event}.enabled=false`),
];

let version: string | undefined;

/**
 * Git 2.54 alone has hooks in the configuration but no switch for an event, so there each hook is turned off by
 * its name. `ask` gives the output of a git command in the same repository.
 */
export function namedHooksOff(ask: (args: string[]) => string): string[] {
  version ||= ask(["version"]);
  if (!version.includes(" 2.54.")) return [];
  const keys = ask(["config", "-z", "--name-only", "--get-regexp", "^hook\\..*\\.event$"]).split("\0");
  // Unlike `-c`, this form allows a `=` in the name.
  return keys
    .slice(0, -1)
    .map((key) => `--config-env=${key.replace(/event$/, "enabled")}=PATCHGATE_HOOK_ENABLED`);
}
