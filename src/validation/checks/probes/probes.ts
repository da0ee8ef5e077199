import { delimiter, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { debug } from "../../../base/debug.ts";
import type { TestResult } from "../../../base/schemas/tests.ts";
import { shellCommand } from "../../../base/shell.ts";
import type { Instance } from "../../../sandbox/environment.ts";
import { matcher } from "../../../worktree/pathspecs.ts";
import { readJestJson, readJunit, readResultLines } from "../../results/reports.ts";
import type { Measurement } from "../coverage/measurement.ts";
import { openExchange } from "./exchange.ts";
import { NODE_PROBE } from "./node.ts";
import { PYTHON_PROBE } from "./python.ts";

/** Has a trial's runners report each test and the lines that ran, with no change to the project. A verdict has none. */
export interface Probes {
  /** The instance, with the variables that load the probes. */
  instance: Instance;
  /** The tests that were reported since the last call, by the probes and in the project's own report files. */
  collect(): Promise<{ probed: TestResult[]; reported: TestResult[] }>;
}

export interface ProbePlan {
  /** The tree's files. One of them is never taken for a report. */
  paths: readonly string[];
  reports: readonly string[];
  measurement?: Measurement;
}

export async function openProbes(instance: Instance, worktree: string, plan: ProbePlan): Promise<Probes> {
  const { paths, measurement } = plan;
  const exchange = await openExchange(instance, worktree, {
    "plan.json": JSON.stringify({ root: instance.root, lines: measurement?.lines ?? {} }),
    "probe.cjs": NODE_PROBE,
    "sitecustomize.py": PYTHON_PROBE,
  });
  const inFolder = (name: string): string =>
    instance.inContainer ? `${exchange.folder}/${name}` : join(exchange.folder, name);
  const has = (pattern: RegExp): boolean => paths.some((path) => pattern.test(path));
  const reports = [
    ...plan.reports,
    ...(has(/(?:^|\/)pom\.xml$/) ? ["**/target/surefire-reports/TEST-*.xml"] : []),
    ...(has(/\.gradle(?:\.kts)?$/) ? ["**/build/test-results/**/TEST-*.xml"] : []),
  ];
  const [isReport, tracked] = [matcher(reports.map((glob) => `/${glob}`)), new Set(paths)];
  const seen = new Map<string, string>();

  let step = 0;
  function variables(given: Record<string, string>): Record<string, string> {
    const after = (name: string, added: string): string => `${given[name] ?? ""} ${added}`.trim();
    const pytest = [`--junitxml=${inFolder(`out/${step}.junit`)}`, "-o", "junit_family=xunit1"];
    const packages = measurement?.goPackages ?? [];
    const go =
      packages.length > 0
        ? [`-coverprofile=${inFolder(`out/${step}.go`)}`, `-coverpkg=${packages.join()}`]
        : [];
    const pythonPath = [exchange.folder, given["PYTHONPATH"]]
      .filter(Boolean)
      .join(instance.inContainer ? ":" : delimiter);
    return {
      ...given,
      NODE_OPTIONS: after("NODE_OPTIONS", `--require ${JSON.stringify(inFolder("probe.cjs"))}`),
      ...(has(/\.py$/) && {
        PYTHONPATH: pythonPath,
        PYTEST_ADDOPTS: after("PYTEST_ADDOPTS", shellCommand([...pytest, "--continue-on-collection-errors"])),
      }),
      ...(has(/\.go$/) && {
        GOFLAGS: after(
          "GOFLAGS",
          ["-v", ...go].map((flag) => (/\s/.test(flag) ? `'${flag}'` : flag)).join(" "),
        ),
      }),
    };
  }

  function readOutput(name: string, text: string): TestResult[] {
    const kind = name.slice(name.lastIndexOf(".") + 1);
    if (kind === "jest" || kind === "vitest") return readJestJson(text, kind);
    if (kind === "junit") return readJunit(text);
    if (kind === "results") return readResultLines(text);
    if (kind === "lines") measurement?.addProbe(text);
    if (kind === "go") measurement?.addGoProfile(text);
    return [];
  }

  function readReport(path: string, text: string): TestResult[] {
    if (seen.get(path) === text) return [];
    seen.set(path, text);
    if (/<testsuites?\b/.test(text)) return readJunit(text);
    measurement?.addReport(text, instance.root);
    return [];
  }

  return {
    instance: {
      ...instance,
      hides: (path) => instance.hides(path),
      start: (argv, options) => instance.start(argv, { ...options, variables }),
    },
    async collect() {
      step += 1;
      const isWanted = (path: string): boolean => isReport(path) && !tracked.has(path);
      return {
        probed: readAll(await exchange.takeOutput(), readOutput),
        reported: reports.length > 0 ? readAll(await exchange.readWorktree(isWanted), readReport) : [],
      };
    },
  };
}

/** A file that a crash has cut short gives no tests. */
function readAll(
  files: Map<string, string>,
  read: (name: string, text: string) => TestResult[],
): TestResult[] {
  return [...files].flatMap(([name, text]) => {
    try {
      return read(name, text).map((test) => ({
        ...test,
        message: test.message && stripVTControlCharacters(test.message),
      }));
    } catch (error) {
      debug(`The report ${name} was not understood`, error);
      return [];
    }
  });
}
