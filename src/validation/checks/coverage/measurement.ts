import { posix } from "node:path";
import * as z from "zod";
import type { TreeView } from "../../../base/tree.ts";
import { locator } from "../../failures/locate.ts";
import { addedLines, type ChangedFile } from "../change.ts";
import { isOfTests, roleOf } from "../roles.ts";
import { codeLines } from "./code-lines.ts";
import { readCobertura, readGoProfile, readLcov, type LineHit } from "./formats.ts";

const numbers = z.array(z.number());

const probeRecordSchema = z.object({
  /** The project's files that a process has loaded. */
  loaded: z.array(z.string()).optional(),
  files: z.record(z.string(), z.object({ ran: numbers, idle: numbers })).optional(),
  /** A changed file that ran in a form which cannot be traced back to its lines. */
  unmapped: z.string().optional(),
  /** Whether the process has run lines that it has not yet written down. */
  open: z.boolean().optional(),
});

export type FileCoverage = { path: string } & ({ ran: number[]; idle: number[] } | { why: string });

export const NO_REPORT = "no lcov or Cobertura file in `validation.reports` names it";

const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The changed lines of source that hold something to run, by file. */
export function linesToMeasure(files: readonly ChangedFile[]): Record<string, number[]> {
  const entries = files
    .filter(({ role }) => role === "source")
    .map((file): [string, number[]] => {
      const code = codeLines(file.path, file.now);
      return [file.path, addedLines(file).filter((line) => code.has(line))];
    });
  return Object.fromEntries(entries.filter(([, lines]) => lines.length > 0));
}

export function hasProbe(path: string): boolean {
  return SCRIPT.test(path) || /\.(?:py|go)$/.test(path);
}

/** Gathers what the probes and reports of one trial say of the changed lines. Doubt is "not measured", never "not run". */
export class Measurement {
  readonly lines: Record<string, number[]>;
  readonly #paths: readonly string[];
  /** The changed Go files, by the name that a profile gives them. */
  readonly #goFiles = new Map<string, { path: string; source: string[] }>();
  readonly #hits = new Map<string, Map<number, boolean>>();
  readonly #reported = new Set<string>();
  readonly #loaded = new Set<string>();
  readonly #unmapped = new Set<string>();
  #isCutShort = false;

  private constructor(files: readonly ChangedFile[], paths: readonly string[]) {
    this.lines = linesToMeasure(files);
    this.#paths = paths;
  }

  static async of(
    files: readonly ChangedFile[],
    tree: TreeView,
    paths: readonly string[],
  ): Promise<Measurement> {
    const measurement = new Measurement(files, paths);
    const modules = paths
      .filter((path) => posix.basename(path) === "go.mod")
      .map((path) => path.slice(0, -"go.mod".length));
    for (const { path, now } of files) {
      if (!path.endsWith(".go") || !Object.hasOwn(measurement.lines, path)) continue;
      const folder = modules
        .filter((each) => path.startsWith(each))
        .toSorted()
        .at(-1);
      const entry = folder === undefined ? undefined : await tree.entry(`${folder}go.mod`);
      const name = entry && /^module\s+"?([^\s"]+)/m.exec((await tree.content(entry.oid)).toString())?.[1];
      if (name)
        measurement.#goFiles.set(`${name}/${path.slice(folder?.length)}`, { path, source: now.split("\n") });
    }
    return measurement;
  }

  get goPackages(): string[] {
    return [...new Set([...this.#goFiles.keys()].map((file) => posix.dirname(file)))];
  }

  /** What one process wrote. */
  addProbe(text: string): void {
    const records = text
      .split("\n")
      .slice(0, -1)
      .map((row) => probeRecordSchema.parse(JSON.parse(row)));
    for (const { loaded = [], files = {}, unmapped } of records) {
      for (const path of loaded) this.#loaded.add(path);
      if (unmapped !== undefined) this.#unmapped.add(unmapped);
      for (const [path, { ran, idle }] of Object.entries(files)) {
        for (const line of ran) this.#hit(path, line, true);
        for (const line of idle) this.#hit(path, line, false);
      }
    }
    this.#isCutShort ||= records.findLast(({ open }) => open !== undefined)?.open ?? false;
  }

  addGoProfile(text: string): void {
    const hits = readGoProfile(text, (file) => this.#goFiles.get(file)?.source);
    this.#addHits(hits, (file) => this.#goFiles.get(file)?.path);
  }

  /** An lcov or Cobertura file. `root` is where its writer saw the tree. */
  addReport(text: string, root: string): void {
    const locate = locator(this.#paths);
    const hits = /<coverage\b/.test(text) ? readCobertura(text) : readLcov(text);
    const known = new Map(
      [...new Set(hits.map(({ file }) => file))].map((file) => {
        const place = file.startsWith(root) ? file.slice(root.length + 1) : file;
        return [file, locate({ name: "", message: [], places: [place] }).path];
      }),
    );
    this.#addHits(hits, (file) => known.get(file));
  }

  /** `mayRunElsewhere`: the tests may run scripts outside Node, such as in a browser. */
  result(mayRunElsewhere: boolean): FileCoverage[] {
    return Object.entries(this.lines).map(([path, lines]) => {
      const hits = this.#hits.get(path);
      const isUnloaded = SCRIPT.test(path) && !this.#loaded.has(path) && !this.#reported.has(path);
      const ran = lines.filter((line) => hits?.get(line) === true);
      const idle = isUnloaded ? lines : lines.filter((line) => hits?.get(line) === false);
      const isSettled = this.#reported.has(path) || (ran.length > 0 && idle.length === 0);
      const why = isSettled ? undefined : this.#doubt(path, isUnloaded, mayRunElsewhere);
      return why === undefined ? { path, ran, idle } : { path, why };
    });
  }

  #doubt(path: string, isUnloaded: boolean, mayRunElsewhere: boolean): string | undefined {
    if (path.endsWith(".go")) return "`go test` reported no statement of it";
    if (!hasProbe(path)) return NO_REPORT;
    const language = SCRIPT.test(path) ? SCRIPT : /\.py$/;
    const loaded = [...this.#loaded].filter((file) => language.test(file));
    if (!loaded.some((file) => file === path || isOfTests(roleOf(file)))) {
      return `no test was seen to run in ${language === SCRIPT ? "Node" : "Python"}`;
    }
    if (this.#isCutShort) return "a process was killed, or another tool measured it";
    if (mayRunElsewhere && language === SCRIPT) return "tests may run it outside Node";
    const tracked = new Set(this.#paths);
    const isBuilt = (file: string): boolean => !tracked.has(file) || /(?:^|\/)(?:dist|build)\//.test(file);
    if (this.#unmapped.has(path) || (isUnloaded && loaded.some(isBuilt))) {
      return "the tests run built files that have no source map";
    }
    return undefined;
  }

  #addHits(hits: readonly LineHit[], pathOf: (file: string) => string | undefined): void {
    for (const { file, line, ran } of hits) {
      const path = pathOf(file);
      if (path === undefined || !Object.hasOwn(this.lines, path)) continue;
      this.#reported.add(path);
      this.#hit(path, line, ran);
    }
  }

  #hit(path: string, line: number, ran: boolean): void {
    const hits = this.#hits.get(path) ?? new Map<number, boolean>();
    this.#hits.set(path, hits.set(line, ran || hits.get(line) === true));
  }
}
