import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { getNodeValue, type JSONPath } from "jsonc-parser";
import { messageOf, type PatchgateError } from "../base/errors.ts";
import { keyPath, teachingErrors } from "../base/issues.ts";
import { expandPath, realPath } from "../base/paths.ts";
import { configSchema, type Config, type ManualEntry, type ProjectRoot } from "./config-schema.ts";
import { badConfig, lineOf, parseConfigText, readConfigText } from "./config-text.ts";
import { SIDECAR_SUFFIXES, type ConfigLocation } from "./locations.ts";

const MAX_PROBLEMS = 10;

/** A sidecar can grant write permission or set a profile, so no patch may plant one beside a configuration. */
const PROTECTED_SIDECARS = Object.values(SIDECAR_SUFFIXES).map((suffix) => `*${suffix}`);

interface Problem {
  path: PropertyKey[];
  message: string;
  /** The unknown keys at `path`. */
  keys?: string[];
}

export function loadConfig(location: ConfigLocation): Config {
  return parseConfig(location.file, readConfigText(location));
}

export function parseConfig(file: string, text: string): Config {
  const tree = parseConfigText(file, text);
  const bare = tree?.type === "array";

  function refuse(problems: readonly Problem[], hint: string): PatchgateError {
    const described = problems.slice(0, MAX_PROBLEMS).map(({ path, message, keys = [] }) => {
      const place = [...path.slice(bare ? 1 : 0), ...keys.slice(0, 1)] as JSONPath;
      const line = tree ? lineOf(text, tree, place) : 1;
      return [`line ${line}`, keyPath(path), message].filter(Boolean).join(": ");
    });
    return badConfig(file, described.join("; "), hint);
  }

  const json: unknown = tree ? getNodeValue(tree) : {};
  const parsed = configSchema.safeParse(bare ? { workspaces: json } : json, { error: teachingErrors });
  if (!parsed.success) {
    throw refuse(
      parsed.error.issues,
      "Correct it and start again. docs/reference/configuration.md describes every key.",
    );
  }

  const workspaces: ManualEntry[] = [];
  const projectRoots: ProjectRoot[] = [];
  for (const [index, written] of parsed.data.workspaces.entries()) {
    const refuseKey = (key: string, message: string, hint: string): PatchgateError =>
      refuse([{ path: ["workspaces", index, key], message }], hint);
    let root: string;
    try {
      root = rootOf(file, written.root);
    } catch (error) {
      throw refuseKey("root", messageOf(error), "Name a folder.");
    }
    const entry = { ...written, root };
    if (entry.kind === "project_root") {
      if (projectRoots.some((other) => other.root === root && !isDeepStrictEqual(other, entry))) {
        throw refuseKey("root", "another project root has it, with other settings", "Keep one entry.");
      }
      projectRoots.push(entry);
      continue;
    }
    const id = entry.id ?? basename(root);
    const twin = workspaces.find((other) => other.root === root || other.id === id);
    if (twin) {
      const [key, fix] =
        twin.root === root ? ["root", "Keep one entry."] : ["id", 'Give each workspace its own "id".'];
      throw refuseKey(key, `the workspace "${twin.id}" has it already`, fix);
    }
    workspaces.push({ ...entry, id });
  }
  const protected_paths = [...PROTECTED_SIDECARS, ...(parsed.data.protected_paths ?? [])];
  return { ...parsed.data, file, workspaces, projectRoots, protected_paths };
}

/** The real path of a `root` as it is written in `file`. */
export function rootOf(file: string, written: string): string {
  return realPath(expandPath(written, dirname(file)));
}
