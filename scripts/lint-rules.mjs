// The rules of docs/internals/architecture.md that no stock rule can hold.
import { dirname, relative, resolve, sep } from "node:path";

const SOURCE = resolve(import.meta.dirname, "../src");

/** From the top down. A folder may import only those after it, so no two import each other. */
const LAYERS = [
  "index.ts",
  "cli",
  "web",
  "mcp",
  "operations",
  "agents",
  "commands",
  "changes",
  "reading",
  "validation",
  "runs",
  "workspaces",
  "sandbox",
  "worktree",
  "patch",
  "base",
];
const OPERATIONS = LAYERS.indexOf("operations");

/** The parts of `base` that do input and output. Every other part may be used anywhere. */
const IMPURE_BASE = /^base\/(git|db|process|secrets)\//;

/**
 * These work before or beside an engine, so they may go below the operations: set-up must run with a broken
 * configuration, and the HTTP app keeps its own sign-ins.
 */
const OUTSIDE_THE_ENGINE = /^(cli\/(setup|demo)\/|cli\/commands\/(pair|clients)\.ts|web\/http\/)/;

const SQL =
  /\b(SELECT .+ FROM|(INSERT|REPLACE) INTO|DELETE FROM|UPDATE \w+ SET|WHERE \w+ |ORDER BY|PRAGMA \w|VACUUM\b)/;

const TOOL_NAME =
  /\b(\w+_controlled_patch|task_result|control_task|list_(tasks|workspaces|executor_threads)|read_files|search_workspace|git_history|workspace_snapshot|(bind|create)_project|authorize_workspace_write|configure_validation_profile|run_command|audit_task)\b/;

const pathOf = (file) => relative(SOURCE, file).replaceAll(sep, "/");
const layerOf = (path) => LAYERS.indexOf(path.split("/")[0]);

function importProblem(from, specifier, isType) {
  const layer = layerOf(from);
  if (layer < 0) return "This folder is in no layer.";
  if (!specifier.startsWith(".")) {
    if (layer >= OPERATIONS && /^(@modelcontextprotocol\/|commander|picocolors|hono)/.test(specifier))
      return "Only the interfaces know MCP, HTTP or a terminal.";
    const isImpure = from.startsWith("patch/") && /^(node:(fs|child_process)|execa)/.test(specifier);
    return isImpure ? "src/patch is pure." : undefined;
  }
  const to = pathOf(resolve(SOURCE, dirname(from), specifier));
  const target = layerOf(to);
  if (target < 0 || (to.startsWith("base/") && !IMPURE_BASE.test(to))) return undefined;
  if (target < layer) return "Imports point down the layers.";
  if (from.startsWith("patch/") && !to.startsWith("patch/")) return "src/patch is pure.";
  const skipsOperations =
    layer < OPERATIONS && target > OPERATIONS && !isType && !OUTSIDE_THE_ENGINE.test(from);
  return skipsOperations ? "An interface calls operations, and nothing below them." : undefined;
}

const layers = {
  create(context) {
    const check = (node) => {
      if (typeof node.source?.value !== "string") return;
      const isType = (node.importKind ?? node.exportKind) === "type";
      const message = importProblem(pathOf(context.filename), node.source.value, isType);
      if (message) context.report({ node, message });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    };
  },
};

/** A rule that refuses some strings in some files. */
const textRule = (appliesTo, isRefused, message) => ({
  create(context) {
    if (!appliesTo(pathOf(context.filename))) return {};
    const check = (node, text) =>
      typeof text === "string" && isRefused(text, node) && context.report({ node, message });
    return {
      Literal: (node) => check(node, node.value),
      TemplateElement: (node) => check(node, node.value.raw),
    };
  },
});

export default {
  meta: { name: "patchgate" },
  rules: {
    layers,
    "sql-in-db": textRule(
      (path) => !path.startsWith("base/db/"),
      (text) => SQL.test(text),
      "SQL lives in src/base/db.",
    ),
    // A name that stands alone is an operation's, in a next step. In a sentence it would reach a person as it is.
    // A schema's description is documentation, and may name tools.
    "no-tool-names": textRule(
      (path) => layerOf(path) > OPERATIONS,
      (text, { parent }) =>
        TOOL_NAME.test(text) && /\s/.test(text) && parent.callee?.property?.name !== "describe",
      "Below the interfaces, name an operation with operationStep, and never in a sentence.",
    ),
  },
};
