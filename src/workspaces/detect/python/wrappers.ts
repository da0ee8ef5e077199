/** Options of `uv run` and `uvx` that take a value. */
const TAKES_VALUE =
  /^(?:-p|--(?:python|with|with-requirements|group|only-group|extra|from|package|project|directory|resolution|no-group))$/;

/**
 * For a command that `uv run`, `uvx`, `poetry run` or `pipenv run` starts: the installs that this implies, as pip would
 * be told them, and then the command itself.
 */
export function unwrapped(argv: readonly string[]): string[][] | undefined {
  const skipped = /^(?:uvx |(?:uv|poetry|pipenv|pdm|pipx) run |uv tool run )/.exec(argv.join(" "))?.[0];
  if (skipped === undefined) return undefined;
  const words = argv.slice(skipped.trim().split(" ").length);
  const start = words.findIndex(
    (word, at) => !word.startsWith("-") && !TAKES_VALUE.test(words[at - 1] ?? ""),
  );
  if (start < 0) return undefined;
  const [program = "", ...args] = words.slice(start);
  // `uv run -m pytest` and `uv run check.py` leave Python unnamed.
  const python = words[start - 1] === "-m" ? ["python", "-m"] : program.endsWith(".py") ? ["python"] : [];
  return [
    ["pip", "install", ...wantedBy(words.slice(0, start))],
    [...python, program.replace(/@.*/, ""), ...args],
  ];
}

function splitOption(word: string): string[] {
  return /^(--[\w-]+)=(.*)/.exec(word)?.slice(1) ?? [word];
}

/** What the options of uv or Poetry ask to have installed, in pip's words. */
export function wantedBy(options: readonly string[]): string[] {
  const words = options.flatMap(splitOption);
  return words.flatMap((word, at) => {
    const value = words[at + 1] ?? "";
    if (word === "--with") return [value];
    if (word === "--with-requirements") return ["-r", value];
    if (word === "--group" || word === "--only-group") return ["--group", value];
    if (word === "--extra" || word === "--extras" || word === "-E")
      return [`.[${value.replaceAll(" ", ",")}]`];
    return word === "--all-extras" ? [".[*]"] : word === "--all-groups" ? ["--group", "*"] : [];
  });
}
