import { operationStep, ownerStep, type NextStep } from "../base/next-step.ts";
import { parentFolders } from "../base/paths.ts";
import { shellCommand } from "../base/shell.ts";
import { MODE } from "../base/tree.ts";
import { unsafePathReason } from "./path-rules.ts";
import type { Problem } from "./problems.ts";

/** Changes that do not fit are left for the next refusal to name. */
const COMMAND_CHARS = 2000;

/** The command with which the owner makes the deletes, renames and mode changes, and then how to build on them. */
export function ownerSteps(problems: readonly Problem[]): NextStep[] {
  const wanted = [...new Set(problems.map((problem) => commandsFor(problem).map(shellCommand).join(" && ")))];
  let room = COMMAND_CHARS;
  const commands = wanted.filter((command) => command !== "" && (room -= command.length) >= 0);
  if (commands.length === 0) return [];
  const part = room < 0 ? "the first of those changes" : "that part of the change";
  return [
    ownerStep(commands.join(" && "), `make ${part} by hand, from the repository's root`),
    operationStep("submit_controlled_patch", { at: "work_tree" }, "propose the rest on top of that"),
  ];
}

function commandsFor({ rule, path, new_path, new_mode }: Problem): string[][] {
  if (path === null || unsafePathReason(path)) return [];
  if (rule === "delete") {
    // Quotes stop the shell from expanding `[id].tsx`, but git would still take it for a pattern.
    const literal = /^:|[*?[]/.test(path) ? ["--literal-pathspecs"] : [];
    return [["git", ...literal, "rm", operand(path)]];
  }
  if (rule === "rename" && new_path !== undefined && !unsafePathReason(new_path)) {
    const folder = parentFolders(new_path).at(-1);
    const mayBeNew = folder !== undefined && !path.startsWith(`${folder}/`);
    return [
      ...(mayBeNew ? [["mkdir", "-p", operand(folder)]] : []),
      ["git", "mv", operand(path), operand(new_path)],
    ];
  }
  if (rule === "mode_change" && (new_mode === MODE.file || new_mode === MODE.executable)) {
    // Git reads the mode from the disk, or from the index where `core.fileMode` is off.
    const change = new_mode === MODE.executable ? "+x" : "-x";
    return [
      ["chmod", `a${change}`, operand(path)],
      ["git", "update-index", `--chmod=${change}`, operand(path)],
    ];
  }
  return [];
}

/** A name that starts with a dash would be read as an option. */
function operand(path: string): string {
  return path.startsWith("-") ? `./${path}` : path;
}
