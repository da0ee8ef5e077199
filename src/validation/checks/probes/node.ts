/**
 * Loaded into every Node process and worker of a trial, through NODE_OPTIONS. It has Jest, Vitest and Mocha report each
 * test. If `plan.json` names changed lines, it also asks V8 which of them ran. It reads each script as V8 got it, so
 * whatever compiled the script, the source map in it leads back to the project's file.
 */
export const NODE_PROBE = String.raw`"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const threads = require("node:worker_threads");
const { appendFileSync, readFileSync } = fs;
const { stringify, parse } = JSON;

const plan = parse(readFileSync(path.join(__dirname, "plan.json"), "utf8"));
const id = require("node:crypto").randomUUID();
const output = (kind) => path.join(__dirname, "out", id + "." + kind);
const append = (kind, value) => {
  try {
    appendFileSync(output(kind), stringify(value) + "\n");
  } catch {}
};
const main = (process.argv[1] || "").replaceAll("\\", "/");
const program = path.basename(main).replace(/\.[cm]?js$/, "");
const measures = Object.keys(plan.lines).length > 0;

if (threads.isMainThread) report();
if (measures && !/^(?:np[mx](?:-cli)?|pnpm|yarn|corepack|tsc|eslint|prettier)$/.test(program)) measure();

function report() {
  if (/\/mocha\/|\/_?mocha$/.test(main)) return listenToMocha();
  const { argv, env } = process;
  if (!/^(?:jest|vitest)$/.test(program) || env.PATCHGATE_REPORTING) return;
  env.PATCHGATE_REPORTING = "1";
  if (measures) {
    // A runner's own coverage would reset the counters that this probe reads.
    const kept = argv.filter((word) => !/^--(?:coverage|collectCoverage)(?:$|[.=])/.test(word));
    argv.splice(0, argv.length, ...kept);
    argv.push(program === "jest" ? "--coverage=false" : "--coverage.enabled=false");
  }
  if (argv.some((word) => word.startsWith("--outputFile"))) return;
  if (program === "jest") return void argv.push("--json", "--outputFile=" + output("jest"));
  if (!argv.some((word) => word.startsWith("--reporter"))) argv.push("--reporter=default");
  argv.push("--reporter=json", "--outputFile.json=" + output("vitest"));
}

function listenToMocha() {
  const { prototype } = require("node:events");
  const { emit } = prototype;
  const statuses = new Map([["pass", "passed"], ["fail", "failed"], ["pending", "skipped"]]);
  prototype.emit = function (event, test, error) {
    if (statuses.has(event) && test && typeof test.titlePath === "function") {
      const result = { name: test.titlePath().join(" > "), status: statuses.get(event), file: test.file || undefined };
      if (event === "fail" && error) {
        result.message = String(error.message);
        result.places = String(error.stack).split("\n").filter((line) => /^\s+at /.test(line));
      }
      append("results", result);
    }
    return emit.apply(this, arguments);
  };
}

function measure() {
  const session = new (require("node:inspector").Session)();
  const call = (method, parameters) => {
    let answer;
    session.post(method, parameters, (_, result) => (answer = result));
    return answer;
  };
  const scripts = new Map();
  let isOpen = false;
  // A process that is killed between "open" and "closed" has run lines that nobody knows of.
  const open = () => {
    if (!isOpen) append("lines", { open: true });
    isOpen = true;
  };
  try {
    session.connect();
  } catch {
    return; // The process in which "node --test" starts the others has no inspector.
  }
  session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
    try {
      const file = fileOf(url);
      if (!file || file.startsWith(__dirname) || /[/\\]node_modules[/\\]/.test(file)) return;
      const map = sourceMapURL ? readMap(file, sourceMapURL) : undefined;
      const sources = map ? map.sources : [inTree(file)];
      append("lines", { loaded: sources.filter(Boolean) });
      if (!sources.some((source) => Object.hasOwn(plan.lines, source))) return;
      scripts.set(scriptId, { file, map, source: call("Debugger.getScriptSource", { scriptId }).scriptSource });
      open();
    } catch {}
  });
  call("Debugger.enable");
  call("Debugger.setSkipAllPauses", { skip: true });
  call("Profiler.enable");
  call("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

  const flush = () => {
    if (scripts.size === 0) return;
    try {
      for (const { scriptId, functions } of call("Profiler.takePreciseCoverage").result) {
        const script = scripts.get(scriptId);
        if (script) append("lines", { files: linesOf(script, functions) });
      }
      append("lines", { open: false });
      isOpen = false;
    } catch {}
  };
  process.on("exit", flush);
  // Vitest kills a worker once it has said that it is done.
  const flushBefore = (owner, method) => {
    const send = owner[method];
    owner[method] = function (message) {
      if (message && (message.__vitest_worker_response__ || message.taskId !== undefined)) flush();
      return send.apply(this, arguments);
    };
  };
  if (process.send) flushBefore(process, "send");
  if (!threads.isMainThread) flushBefore(threads.MessagePort.prototype, "postMessage");
}

function fileOf(url) {
  if (url.startsWith("file:")) return fileURLToPath(url);
  return path.isAbsolute(url) ? url.replace(/\?.*/, "") : undefined;
}

function inTree(file) {
  const relative = path.relative(plan.root, file).replaceAll("\\", "/");
  return relative.startsWith("../") ? "" : relative;
}

/** The source map, with each of its sources as a path of the tree. */
function readMap(file, url) {
  const isInline = url.startsWith("data:");
  const mapFile = isInline ? file : path.resolve(path.dirname(file), fileOf(url) || url);
  if (!isInline && !fs.existsSync(mapFile)) return undefined;
  const map = parse(isInline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : readFileSync(mapFile));
  const sources = map.sources.map((source) => {
    const name = String(source).replace(/^webpack:\/\/[^/]*\//, "");
    const found = [fileOf(name), path.resolve(path.dirname(mapFile), map.sourceRoot || "", name), path.join(plan.root, name)]
      .find((candidate) => candidate && fs.existsSync(candidate));
    return found ? inTree(found) : "";
  });
  return { ...map, sources, sourceRoot: "" };
}

/** Where in the script the words of the changed lines are. */
function placesIn({ file, map, source }) {
  const wanted = new Map(Object.entries(plan.lines).map(([name, lines]) => [name, new Set(lines)]));
  const mapping = map && new (require("node:module").SourceMap)(map);
  const places = [];
  let [start, skipped] = [0, 0];
  if (!map && !/\.[cm]?ts$/.test(file)) {
    // A wrapper may come first. Node strips types in place, and any other compiler without a map leaves no way back.
    const at = source.indexOf(readFileSync(file, "utf8").replace(/^\ufeff|^#!.*/, ""));
    if (at < 0) return void append("lines", { unmapped: inTree(file) });
    skipped = source.slice(0, at).split("\n").length - 1;
  } else if (!map && !source.includes("//# sourceURL=")) return void append("lines", { unmapped: inTree(file) });
  for (const [row, text] of source.split("\n").entries()) {
    for (const { index } of text.startsWith("//#") ? [] : text.matchAll(/[\w$]+|["'\x60]/g)) {
      const entry = mapping && mapping.findEntry(row, index);
      if (mapping && entry.generatedLine !== row) continue;
      const place = mapping
        ? { name: entry.originalSource, line: entry.originalLine + 1, at: start + entry.generatedColumn }
        : { name: inTree(file), line: row + 1 - skipped, at: start + index };
      if (wanted.has(place.name) && wanted.get(place.name).has(place.line)) places.push(place);
    }
    start += text.length + 1;
  }
  return places;
}

/** The innermost range round a place has its count. A line ran if any of its words did. */
function linesOf(script, functions) {
  const ranges = functions.flatMap((each) => each.ranges);
  const files = {};
  for (const { name, line, at } of (script.places ||= placesIn(script) || [])) {
    let inner;
    for (const range of ranges) {
      if (at < range.startOffset || at >= range.endOffset) continue;
      if (!inner || range.endOffset - range.startOffset <= inner.endOffset - inner.startOffset) inner = range;
    }
    const list = (files[name] ||= { ran: [], idle: [] })[inner && inner.count > 0 ? "ran" : "idle"];
    if (list.at(-1) !== line) list.push(line);
  }
  return files;
}
`;
