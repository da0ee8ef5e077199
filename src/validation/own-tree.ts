import { homedir } from "node:os";
import { contains, expandPath } from "../base/paths.ts";
import type { SandboxSettings } from "../sandbox/settings.ts";
import type { Profile } from "../base/schemas/profile.ts";
import { escapeRegExp } from "../base/text.ts";

// A step that reaches the user's checkout tests the unpatched code there, and would pass for the wrong reason.

/** Says which step names the checkout, unless the owner has listed that path as one to read. */
export function checkoutMention(
  { preparation, validation }: Profile,
  checkout: string,
  { sandbox_allow: allow }: SandboxSettings,
): string | undefined {
  const listed = (allow?.read ?? []).map((path) => expandPath(path, homedir()));
  const isListed = (path: string): boolean =>
    listed.some((entry) => contains(checkout, entry) && contains(entry, path));
  for (const { name, argv } of [...preparation, ...validation]) {
    const path = argv.flatMap((word) => pathsBelow(checkout, word)).find((path) => !isListed(path));
    if (path === undefined) continue;
    return `Step ${JSON.stringify(name)} names ${path} in your checkout, and may test what is there. Steps start at the top of a worktree that holds the proposal, so use a relative path. For an untracked file, the owner can list it in \`worktrees.copy\` or \`sandbox_allow.read\`.`;
  }
  return undefined;
}

/** The mentions of `folder`, or of a path below it, in an argument or a shell command. */
function pathsBelow(folder: string, text: string): string[] {
  const literal = escapeRegExp(folder);
  const end = String.raw`\s'"\x60;:,&|<>)`;
  const mention = new RegExp(String.raw`(?<![^\s'"=:,(<>])${literal}(?:[/\\][^${end}]*)?(?![^${end}])`, "g");
  return text.match(mention) ?? [];
}
