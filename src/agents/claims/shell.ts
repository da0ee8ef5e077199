import { posix } from "node:path";

/** One simple command of a shell line. */
export interface Invocation {
  /** Without what makes no difference to a check: variables, wrappers, redirections and verbosity flags. */
  words: string[];
  /** When the line exits with 0, this command ran and exited with 0. */
  provenBySuccess: boolean;
}

/** A comment, an operator, a redirection with its target, or a word with its quotes. */
const TOKEN =
  /#[^\n]*|(?<operator>&&|\|\||\|&?|&(?!>)|[;\n()])|(?<redirect>(?:\d|&)?(?:>>?|<{1,3}-?)&?)|(?<word>(?:'[^']*'?|"(?:[^"\\]|\\[^])*"?|\\[^]|[^\s'"\\;&|()<>])+)/g;
const HERE_DOCUMENT = /(<<-?\s*(['"]?)(\w+)\2[^\n]*)\n[^]*?\n\s*\3(?=\n|$)/g;

const SHELL = /^(?:ba|z|da|k)?sh$/;
const WRAPPER =
  /^(?:\w+=.*|[{}]|env|time|command|exec|nice|npx|bunx|if|then|else|do|!|timeout|-y|--yes|\d+[smh]?)$/s;
const RUNNER = /^(?:(?:uv|poetry|pipenv) run|(?:bundle|pnpm|npm|yarn) exec|python -m)$/;
const VERBOSITY = /^(?:--|-q+|-v+|--(?:quiet|verbose|silent|no-colou?r|colou?r(?:=\w+)?))$/;
const SETTING = /^(?:cd|pushd|export|set|source|\.|fi|done)$/;

/**
 * The commands that a shell line runs, also inside `bash -c`. Text that is only an argument, as in
 * `echo "npm test"`, or only input, as in a here-document, is no command.
 */
export function parseShell(line: string): Invocation[] {
  const commands = splitCommands(line.replaceAll("\\\n", " ").replace(HERE_DOCUMENT, "$1"));
  const hasPipefail = /\bset -\w*o pipefail/.test(line);
  const keepsStatus = (operator: string): boolean => operator === "&&" || (hasPipefail && operator === "|");
  return commands.flatMap(({ words, before }, index) => {
    const later = commands.slice(index + 1);
    const isProven = before !== "||" && words[0] !== "!" && later.every((next) => keepsStatus(next.before));
    const script = innerScript(words);
    const inner =
      script === undefined ? [{ words: normalize(words), provenBySuccess: true }] : parseShell(script);
    return inner
      .filter((invocation) => invocation.words.length > 0 && !SETTING.test(invocation.words[0] ?? ""))
      .map((invocation) => ({ ...invocation, provenBySuccess: isProven && invocation.provenBySuccess }));
  });
}

interface Command {
  words: string[];
  /** The operator that joins it to the command before. */
  before: string;
}

function splitCommands(line: string): Command[] {
  const commands: Command[] = [];
  let current: Command = { words: [], before: ";" };
  let isTarget = false;
  for (const { groups: { operator, redirect, word } = {} } of line.matchAll(TOKEN)) {
    if (word !== undefined && !isTarget) current.words.push(unquote(word));
    isTarget = redirect !== undefined;
    if (operator === undefined || "()".includes(operator)) continue;
    if (current.words.length === 0) continue;
    commands.push(current);
    current = { words: [], before: operator };
  }
  // A line that ends in `&` exits with 0 whatever its commands do. The empty last command records that.
  return current.words.length > 0 || current.before === "&" ? [...commands, current] : commands;
}

function unquote(word: string): string {
  return word.replace(
    /'([^']*)'?|"((?:[^"\\]|\\[^])*)"?|\\([^])/g,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? escaped ?? (double ?? "").replace(/\\(["\\$`])/g, "$1"),
  );
}

function innerScript(all: readonly string[]): string | undefined {
  const [program = "", ...words] = withoutWrappers(all);
  const flag = words.findIndex((word) => /^-[a-z]*c$/.test(word));
  return SHELL.test(posix.basename(program)) && flag >= 0 ? words[flag + 1] : undefined;
}

function withoutWrappers(words: readonly string[]): string[] {
  const start = words.findIndex((word) => !WRAPPER.test(word));
  return start < 0 ? [] : words.slice(start);
}

/** One spelling for `npm test` and `npm run -s test`, or for `pytest` and `python3 -m pytest -q`. */
export function normalize(all: readonly string[]): string[] {
  const [path, ...args] = withoutWrappers(all);
  if (path === undefined) return [];
  const program = posix.basename(path).replace(/^python[\d.]*$/, "python");
  const rest = args
    .filter((word) => !VERBOSITY.test(word))
    .map((word) => word.replace(/^\.\/(?=.)|(?<=.)\/$/g, ""));
  if (RUNNER.test(`${program} ${rest[0]}`)) return normalize(rest.slice(1));
  if (SHELL.test(program) && /^[^-]/.test(rest[0] ?? "")) return normalize(rest);
  if (!/^(?:npm|pnpm|yarn|bun)$/.test(program)) return [program, ...rest];
  return [
    program,
    ...rest.filter((word) => word !== "-s").filter((word, index) => index > 0 || word !== "run"),
  ];
}

/** A shell that reads its commands from its input, where no event shows them. */
export function isOpenShell({ words }: Invocation): boolean {
  return SHELL.test(words[0] ?? "") && words.slice(1).every((word) => word.startsWith("-"));
}
