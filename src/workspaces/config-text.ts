import { readFileSync } from "node:fs";
import {
  findNodeAtLocation,
  getNodePath,
  parseTree,
  printParseErrorCode,
  type JSONPath,
  type Node,
  type ParseError,
} from "jsonc-parser";
import { errnoOf, messageOf, PatchgateError } from "../base/errors.ts";
import { keyPath } from "../base/issues.ts";
import { codePoint } from "../base/visible.ts";
import type { ConfigLocation } from "./locations.ts";

const BACKSLASHES = 'In a Windows path, write "/" or "\\\\" for each backslash.';

/** The file's text, with its byte order mark if it has one. A default file that does not exist is empty. */
export function readConfigText({ file, named }: ConfigLocation): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") {
      throw badConfig(file, messageOf(error), "It must be a readable JSON file, saved as UTF-8.");
    }
    if (named) throw badConfig(file, "no such file", "Correct the path, or create it with `patchgate init`.");
    return "";
  }
}

/** JSON with comments and trailing commas. Offsets count from the start of `text`. Undefined if it holds no value. */
export function parseConfigText(file: string, text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\uFEFF/, " "), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const [first] = errors;
  if (first) {
    throw badConfig(
      file,
      `line ${lineAt(text, first.offset)}: ${describeSyntax(text, first)}`,
      `Write JSON in UTF-8, with straight double quotes and plain spaces. ${BACKSLASHES}`,
    );
  }
  const doubt = tree && findDoubt(tree);
  if (!doubt) return tree;
  const key = keyPath(getNodePath(doubt.node));
  throw badConfig(file, `line ${lineAt(text, doubt.node.offset)}: ${key}: ${doubt.problem}`, doubt.fix);
}

/** The line of a key or, if it is missing, of the nearest thing that should hold it. */
export function lineOf(text: string, tree: Node, path: JSONPath): number {
  const node = findNodeAtLocation(tree, path);
  return node ? lineAt(text, node.offset) : lineOf(text, tree, path.slice(0, -1));
}

export function badConfig(file: string, problem: string, hint: string): PatchgateError {
  return new PatchgateError("INVALID_CONFIGURATION", `${file}: ${problem}.`, hint, { file });
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

function describeSyntax(text: string, { error, offset, length }: ParseError): string {
  const problem = printParseErrorCode(error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  const found = text.slice(offset, offset + Math.min(length, 60));
  if (found === "") return `${problem} at the end of the file`;
  // A curly quote or a no-break space looks like the plain character, so its code point is named.
  return `${problem} at \`${found}\`${/^[ -~]/.test(found) ? "" : ` (${codePoint(found)})`}`;
}

interface Doubt {
  node: Node;
  problem: string;
  fix: string;
}

/**
 * Finds valid JSON that its author probably did not mean: a repeated key, or a Windows path with single backslashes.
 */
function findDoubt(node: Node): Doubt | undefined {
  if (node.type === "string" && hasMisreadBackslash(node)) {
    return {
      node,
      problem: "a backslash and the letter after it were read as a control character",
      fix: BACKSLASHES,
    };
  }
  const keys = new Set<unknown>();
  for (const child of node.children ?? []) {
    const [key, value = child] = child.type === "property" ? (child.children ?? []) : [];
    if (key && keys.has(key.value)) {
      return { node: value, problem: "the key is given twice", fix: "Keep one, or merge the two." };
    }
    keys.add(key?.value);
    const doubt = findDoubt(value);
    if (doubt) return doubt;
  }
  return undefined;
}

/** Where a newline or tab can be meant: a program's arguments, and variables. */
const FREE_TEXT = /(\.argv|(^|\.)commands\..+)\[[1-9]\d*\]$|\.env[.[]/;

/** `"C:\temp\new"` is valid JSON, and holds a tab and a newline. */
function hasMisreadBackslash(node: Node): boolean {
  const value = String(node.value);
  if (!/\p{Cc}/u.test(value)) return false;
  return /^([a-z]:|\.\.?|~)[\p{Cc}\\]/iu.test(value) || !FREE_TEXT.test(keyPath(getNodePath(node)));
}
