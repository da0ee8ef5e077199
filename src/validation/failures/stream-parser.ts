import { addCounts } from "../results/counts.ts";
import { FailureParser, type Parsed, type SpannedFailure } from "./parser.ts";

/** With which pnpm starts a package's script. Each line of it then begins with `FOLDER SCRIPT: `. */
const PNPM_START = /^((\S+) \S+)\$ /;

/** The label that a task runner puts before each line of a task. */
const LABELS = [
  /^(\S+ \S+): ?/, // pnpm, Bun
  /^(?:➤ YN0000: )?\[([^\]]+)\]:?(?: |$)/, // concurrently, npm-run-all, Yarn
  /^(\S+):(?: |$)/, // Turborepo, Lerna, Nx
  /^(\S+) +\|(?: |$)/, // Compose, Foreman
];

/** Many a line looks labelled. A label counts once it has stood before the way in which a script or a runner starts. */
const TASK_START =
  /^(?:> \S+@\S* \S|> nx run |\$ \S|cache (?:miss|hit|bypass)|Process started$|TAP version | RUN {2}v\d|bun test v|=+ test session starts|running \d+ tests?$|=== RUN | ?(?:PASS|FAIL) +\S+\.[cm]?[jt]sx?\b)/;

const MAX_TASKS = 200;

/** Parses the lines of one stream, in which the lines of several tasks may be interleaved. */
export class StreamParser {
  readonly #own = new FailureParser();
  readonly #tasks = new Map<string, { folder?: string; parser: FailureParser }>();
  #count = 0;

  add(line: string): void {
    const number = this.#count++;
    const event = goEvent(line);
    if (event) return (this.#task(event.label) ?? this.#own).add(event.text, number);
    const [, started, folder] = PNPM_START.exec(line) ?? [];
    if (started !== undefined) this.#task(started, folder);
    for (const pattern of LABELS) {
      const [prefix = "", label] = pattern.exec(line) ?? [];
      if (label === undefined) continue;
      const text = line.slice(prefix.length);
      const parser = TASK_START.test(text) ? this.#task(label) : this.#tasks.get(label)?.parser;
      if (parser) return parser.add(text, number);
    }
    this.#own.add(line, number);
  }

  /** In the order in which they were printed. Lines are counted from 0. */
  end(): SpannedFailure[] {
    return this.read().failures;
  }

  /** Ends the output, as `end` does, and gives the tests too. */
  read(): Parsed {
    const ofTasks = [...this.#tasks.values()].map(({ folder, parser }) => {
      const parsed = parser.end();
      return { ...parsed, failures: parsed.failures.map((failure) => ({ folder, ...failure })) };
    });
    const parsed = joinParsed([this.#own.end(), ...ofTasks]);
    return { ...parsed, failures: parsed.failures.toSorted((a, b) => a.first - b.first) };
  }

  #task(label: string, folder?: string): FailureParser | undefined {
    if (!this.#tasks.has(label) && this.#tasks.size < MAX_TASKS) {
      this.#tasks.set(label, { folder, parser: new FailureParser() });
    }
    return this.#tasks.get(label)?.parser;
  }
}

export function joinParsed(parts: readonly Parsed[]): Parsed {
  return {
    failures: parts.flatMap(({ failures }) => failures),
    tests: parts.flatMap(({ tests }) => tests),
    counts: addCounts(parts.map(({ counts }) => counts)),
    ranTests: parts.some(({ ranTests }) => ranTests),
    isPartial: parts.some(({ isPartial }) => isPartial),
  };
}

/** `go test -json` wraps each line that `-v` would print, and names its package. */
function goEvent(line: string): { label: string; text: string } | undefined {
  if (!/^\{"(?:Time|ImportPath)":.*"Output":/.test(line)) return undefined;
  try {
    const { Package = "", Output } = JSON.parse(line) as Record<string, unknown>;
    return { label: `go ${String(Package)}`, text: String(Output).replace(/\n$/, "") };
  } catch {
    return undefined; // The line was cut.
  }
}
