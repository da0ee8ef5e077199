import { shellCommand } from "../base/shell.ts";

/** An argv that runs another in a folder of the worktree, and with further variables. */
export function placed(
  argv: readonly string[],
  folder = ".",
  variables: Record<string, string> = {},
): string[] {
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  if (folder === "." && settings.length === 0) return [...argv];
  if (process.platform === "win32") {
    const [program = "", ...args] = argv;
    const before = [
      ...settings.map((setting) => `set ${setting}&&`),
      ...(folder === "." ? [] : [`cd ${folder.replaceAll("/", "\\")}&&`]),
    ];
    return [
      "cmd",
      "/d",
      "/c",
      ...before.flatMap((part) => part.split(" ")),
      program.replaceAll("/", "\\"),
      ...args,
    ];
  }
  const call = [...(settings.length > 0 ? ["env", ...settings] : []), ...argv];
  const into = shellCommand(["cd", folder.startsWith("-") ? `./${folder}` : folder]);
  return folder === "." ? call : ["sh", "-c", `${into} && ${shellCommand(call)}`];
}
