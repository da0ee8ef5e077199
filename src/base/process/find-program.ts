import { delimiter, isAbsolute, join } from "node:path";
import which from "which";

/**
 * The file that a program's name stands for. A bare name is looked for in the absolute folders of `path` alone.
 * Windows, and `which` there, would start with the working folder, and so run a repository's own `git.exe`.
 */
export function findOnPath(name: string, path = process.env["PATH"] ?? ""): string | undefined {
  const folders = path.split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, "$1"));
  const places = /[/\\]/.test(name) ? [name] : folders.filter(isAbsolute).map((folder) => join(folder, name));
  for (const place of places) {
    const found = which.sync(place, { nothrow: true });
    if (found !== null) return found;
  }
  return undefined;
}
