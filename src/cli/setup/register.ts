import { accessSync, chmodSync, constants, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { findNodeAtLocation, getNodeValue, type Node } from "jsonc-parser";
import { messageOf } from "../../base/errors.ts";
import { renameWhenFree } from "../../base/open-files.ts";
import { realPath } from "../../base/paths.ts";
import { badConfig, parseConfigText } from "../../workspaces/config-text.ts";
import { rootOf } from "../../workspaces/config.ts";
import { append, layOut, lineEnding, setKey } from "./json-edit.ts";

/** The JSON Schema that ships with the program, which lies in `dist`. */
const SCHEMA = new URL("../docs/config.schema.json", import.meta.url).href;

type Keys = Record<string, unknown>;

interface Registration {
  root: string;
  /** What a new entry starts with. */
  initial: Keys;
  /** What the entry must hold, new or not. */
  changes: Keys;
}

/** The configuration's text with an entry for the repository. Everything else in it stays as it was written. */
export function withEntry(file: string, original: string, { root, initial, changes }: Registration): string {
  let text = original;
  if (!parseConfigText(file, text)) {
    const start = ["{", `  "$schema": ${layOut(SCHEMA)},`, '  "workspaces": []', "}", ""];
    const atLineStart = /^\uFEFF?$|\n$/.test(text);
    text += (atLineStart ? start : ["", ...start]).join(lineEnding(text));
  }
  const top = (): Node => parseConfigText(file, text) as Node;
  const entry = (): Node | undefined => findEntry(file, top(), root, undefined);

  if (top().type === "object") {
    if (!findNodeAtLocation(top(), ["workspaces"])) text = setKey(text, top(), "workspaces", []);
    if (!findNodeAtLocation(top(), ["$schema"])) text = setKey(text, top(), "$schema", SCHEMA);
  }
  if (!entry()) return append(text, listOf(top()) as Node, { ...initial, ...changes });
  for (const [key, value] of Object.entries(changes)) text = setKey(text, entry() as Node, key, value);
  return text;
}

/** A project root's policy keys, as the owner wrote them. */
export function policyOf(file: string, text: string, projectRoot: string): Keys {
  const tree = parseConfigText(file, text);
  const entry = tree && findEntry(file, tree, projectRoot, "project_root");
  const { kind: _kind, root: _root, ...policy } = (entry ? getNodeValue(entry) : {}) as Keys;
  return policy;
}

function listOf(tree: Node): Node | undefined {
  return tree.type === "array" ? tree : findNodeAtLocation(tree, ["workspaces"]);
}

function findEntry(
  file: string,
  tree: Node,
  root: string,
  kind: "project_root" | undefined,
): Node | undefined {
  return listOf(tree)?.children?.find((node) => {
    const entry = getNodeValue(node) as { kind?: string; root: string };
    const entryKind = entry.kind === "project_root" ? entry.kind : undefined;
    return entryKind === kind && rootOf(file, entry.root) === root;
  });
}

/** By rename, so that a starting server reads the old file or the new one. A link stays a link. */
export function saveConfig(file: string, text: string): void {
  const target = realPath(file);
  const temporary = `${target}.${process.pid}.tmp`;
  try {
    const existing = statSync(target, { throwIfNoEntry: false });
    if (existing) accessSync(target, constants.W_OK);
    mkdirSync(dirname(target), { recursive: true });
    try {
      writeFileSync(temporary, text, { mode: 0o600, flush: true });
      if (existing) chmodSync(temporary, existing.mode);
      renameWhenFree(temporary, target);
    } finally {
      rmSync(temporary, { force: true });
    }
  } catch (error) {
    throw badConfig(
      file,
      `it cannot be written, and is as it was: ${messageOf(error)}`,
      "Check its folder's permissions and free space, or name another file with --config.",
    );
  }
}
