import { splitRust } from "../split-file.ts";

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const SLASH_NOISE = new RegExp(String.raw`${STRING}|\x60(?:[^\x60\\]|\\[^])*\x60|//.*|/\*[^]*?\*/`, "g");
const HASH_NOISE = new RegExp(String.raw`"""[^]*?"""|'''[^]*?'''|${STRING}|(?<![$\w{])#.*`, "g");

/** Brackets and keywords that do nothing by themselves. */
const NO_STATEMENT = /^(?:[\s{}()[\];,:]|\b(?:else|try|finally|do|default|end|fi|done)\b)*$/;

const TYPE_OR_IMPORT =
  /^(?:export )?(?:default )?(?:declare |interface \w|type [\w{*]|import (?!\()|(?<=export )[{*])/;

/** The file's lines without comments, and with each string emptied. */
function codeOf(path: string, text: string): string[] {
  const noise = /\.(?:py|rb|exs?|sh|bash)$/.test(path) ? HASH_NOISE : SLASH_NOISE;
  const code = text.replace(noise, (found) => {
    const isValue = /^["'`]/.test(found) && !/^(?:"""|''')/.test(found);
    return (isValue ? '""' : "") + found.replace(/[^\n]/g, "");
  });
  return code.split("\n");
}

/** The numbers of the lines that hold something to run. Comments, types, imports and Rust's test module do not. */
export function codeLines(path: string, text: string): Set<number> {
  const lines = codeOf(path, path.endsWith(".rs") ? (splitRust(text)?.[0] ?? text) : text);
  const isScript = /\.[cm]?[jt]sx?$/.test(path);
  const found = new Set<number>();
  let inDeclaration = false;
  for (const [index, line] of lines.entries()) {
    // A declaration at the margin goes on until another statement starts there.
    if (isScript && /^[\w$@]/.test(line)) inDeclaration = TYPE_OR_IMPORT.test(line);
    if (!inDeclaration && !NO_STATEMENT.test(line)) found.add(index + 1);
  }
  return found;
}
