// Enough of the shell's syntax to tell what a script runs. A statement that is more than words is left to a shell.

export interface Statement {
  text: string;
  /** Every command in it, those of pipes, blocks and substitutions too, without keywords and leading variables. */
  commands: string[][];
  /** The variables that are set before its first command. */
  env: Record<string, string>;
  /** It is one command, whose words need no shell. */
  isPlain: boolean;
}

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]`;
const PIECE = new RegExp(String.raw`${QUOTED}|\$\{\{.*?\}\}|(?<![^\s])#.*|&&|\|\||[^]`, "g");
const TOKEN = new RegExp(
  String.raw`\d?[<>]+&?\s*[^\s|&;()]*|(?:${QUOTED}|[^\s|&;()<>\x60'"\\])+|[|&;()\x60\n]`,
  "g",
);
const ASSIGNMENT = /^([A-Za-z_]\w*)=([^]*)$/;
const KEYWORD = /^(?:if|then|elif|else|fi|while|until|do|done|esac|time|exec|env|[!{}$])$/;
const OPENS = /(?:^|[;\n]|\b(?:then|do|else) )\s*(?:if|for|while|until|case)\s|\{\s*$/g;
const CLOSES = /(?:^|[;\n])\s*(?:fi|done|esac)\b|^\s*\}/g;

export function statementsOf(script: string): Statement[] {
  const text = script.replaceAll("\r\n", "\n");
  // A here-document's lines are not commands.
  if (/(?<!<)<<(?!<)/.test(text)) return [statementOf(text)];
  const statements: string[] = [];
  let block: string[] = [];
  let depth = 0;
  for (const parts of linesOf(text)) {
    const line = parts.join("&&");
    const bare = line.replace(new RegExp(QUOTED, "g"), "q");
    depth += (bare.match(OPENS)?.length ?? 0) - (bare.match(CLOSES)?.length ?? 0);
    block.push(line);
    if (depth > 0) continue;
    // After a condition, `&&` chooses what runs. Otherwise it only stops at the first failure, as steps do.
    const isChain = block.length === 1 && !/\|\||[;(]|^\s*(?:\[|test |!)/.test(bare);
    statements.push(...(isChain ? parts : [block.join("\n")]));
    [block, depth] = [[], 0];
  }
  return [...statements, block.join("\n")].filter((each) => each.trim() !== "").map(statementOf);
}

/** The lines without comments, with continued ones joined, each cut at its `&&`. */
function linesOf(text: string): string[][] {
  const lines: string[][] = [];
  let parts: string[] = [];
  let current = "";
  for (const piece of [...(text.match(PIECE) ?? []), "\n"]) {
    if (piece === "&&") {
      parts.push(current);
      current = "";
    } else if (piece === "\n" && current.trim() !== "" && !current.trimEnd().endsWith("|")) {
      lines.push([...parts, current]);
      [parts, current] = [[], ""];
    } else if (!/^#./.test(piece) && piece !== "\\\n") current += piece === "\n" ? " " : piece;
  }
  return lines;
}

function statementOf(source: string): Statement {
  const text = source.trim();
  const groups: string[][] = [[]];
  for (const token of text.match(TOKEN) ?? []) {
    if (/^[|&;()`\n]$/.test(token)) groups.push([]);
    else if (!/^\d?[<>]/.test(token)) groups.at(-1)?.push(unquoted(token));
  }
  const env: Record<string, string> = {};
  const commands = groups.flatMap((words, index) => {
    const start = words.findIndex((word) => !KEYWORD.test(word) && !ASSIGNMENT.test(word));
    if (index === 0) Object.assign(env, assignmentsIn(words.slice(0, start < 0 ? undefined : start)));
    return start < 0 || /^(?:for|case)$/.test(words[start] ?? "") ? [] : withStarted(words.slice(start));
  });
  const outsideSingle = text.replace(new RegExp(QUOTED, "g"), (part) => (part.startsWith('"') ? part : "q"));
  const inQuotes = [...outsideSingle.matchAll(/"[^"]*?\$\(([^")]*)/g)].flatMap(
    ([, inner = ""]) => statementOf(inner).commands,
  );
  const isPlain =
    !/[$`]/.test(outsideSingle) && !/[|&;()<>*?{~!\n]/.test(text.replace(new RegExp(QUOTED, "g"), "q"));
  return { text, commands: [...commands, ...inQuotes], env, isPlain };
}

/** The command, and the one that it starts if it is `xargs` or `find -exec`. */
function withStarted(argv: string[]): string[][] {
  const start =
    argv[0] === "xargs"
      ? argv.findIndex((word, at) => at > 0 && !/^(?:-|\d+$|\{\}$)/.test(word))
      : argv[0] === "find"
        ? argv.findIndex((word) => /^-exec(?:dir)?$/.test(word)) + 1
        : 0;
  return start > 0 ? [argv, argv.slice(start)] : [argv];
}

export function assignmentsIn(words: readonly string[]): Record<string, string> {
  const pairs = words.map((word) => ASSIGNMENT.exec(word)).filter((match) => match !== null);
  return Object.fromEntries(pairs.map(([, name = "", value = ""]) => [name, value]));
}

function unquoted(word: string): string {
  return word.replace(new RegExp(QUOTED, "g"), (part) =>
    part.startsWith("\\")
      ? part.slice(1)
      : part.startsWith("'")
        ? part.slice(1, -1)
        : part.slice(1, -1).replace(/\\(["\\$`])/g, "$1"),
  );
}

/** The variables that a statement reads and does not set itself. */
export function variablesIn({ text }: Statement): string[] {
  const names = [...text.replace(/'[^']*'/g, "").matchAll(/\$\{?([A-Za-z_]\w*)/g)].map(
    ([, name = ""]) => name,
  );
  return names.filter(
    (name) => !new RegExp(String.raw`\b(?:${name}=|for ${name} |read (?:-r )?${name}\b)`).test(text),
  );
}
