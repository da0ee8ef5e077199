import { resolve } from "node:path";
import { startChild, type Command, type Exit } from "../base/process/child.ts";
import { findOnPath } from "../base/process/find-program.ts";
import type { Program } from "./environment.ts";

/** A missing program is looked for first, because cmd.exe would report it as exit code 1. */
export function startOnWindows({ argv: [name = "", ...args], cwd, env }: Command, hasInput = false): Program {
  const found = findOnPath(/[/\\]/.test(name) ? resolve(cwd, name) : name, env["PATH"]);
  if (found === undefined) return notStarted("ENOENT");
  if (/\.(cmd|bat)$/i.test(found) && args.some((argument) => isAlteredByCmd(argument, env))) {
    return notStarted("a batch file cannot take an argument with a line break or a %VARIABLE%");
  }
  const child = startChild({ argv: [found, ...args], cwd, env });
  if (!hasInput) child.stdin.end();
  return { ...child, outputs: [child.stdout, child.stderr], input: child.stdin };
}

/** cmd.exe ends a command at a line break, and may expand a variable even where it is escaped. */
function isAlteredByCmd(argument: string, env: Command["env"]): boolean {
  const names = Object.keys(env).map((name) => `%${name.toUpperCase()}%`);
  return /[\r\n]/.test(argument) || names.some((name) => argument.toUpperCase().includes(name));
}

function notStarted(message: string): Program {
  const exit = Promise.resolve<Exit>({ kind: "spawn_error", message });
  return { id: undefined, outputs: [], exit, stop: async () => true };
}
