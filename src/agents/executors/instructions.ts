import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { RedactedText } from "../../base/secrets/redacted-text.ts";

const NAMES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
const MAX_CHARS = 24 * 1024;
/** Far more than is put in the prompt, so a secret that this limit cuts in two is never in that part. */
const SCANNED_BYTES = 1024 * 1024;

export interface Instructions {
  name: string;
  text: string;
}

/**
 * The repository's notes for agents. Agents stop loading them once the repository's configuration is switched off, so
 * they are put in the prompt. A link is followed only within the worktree. Files with the same content are given once.
 */
export async function readAgentInstructions(worktree: string): Promise<Instructions[]> {
  const root = await realpath(worktree);
  const found: Instructions[] = [];
  for (const name of NAMES) {
    const path = await realpath(join(root, name)).catch(() => undefined);
    if (!path?.startsWith(root + sep)) continue;
    const file = await stat(path);
    if (!file.isFile()) continue;
    const { text: read } = await RedactedText.of(
      await buffer(createReadStream(path, { end: SCANNED_BYTES })),
    );
    const isCut = read.length > MAX_CHARS || file.size > SCANNED_BYTES;
    const text = isCut
      ? `${read.slice(0, MAX_CHARS).toWellFormed()}\n[cut: read the rest in the file]`
      : read.trim();
    if (text && found.every((other) => other.text !== text)) found.push({ name, text });
  }
  return found;
}
