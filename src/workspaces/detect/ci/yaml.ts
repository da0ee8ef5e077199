import { parseDocument, visit } from "yaml";
import { anyRecord } from "./job.ts";

/** A list that begins with this stands for GitLab's `!reference [job, key]`. */
export const REFERENCE = "!reference";

/** Undefined for a file that is not YAML. Numbers stay as they are written, so that Python 3.10 is not 3.1. */
export function readYaml(text: string): Record<string, unknown> | undefined {
  const document = parseDocument(text, { merge: true, uniqueKeys: false, logLevel: "silent" });
  if (document.errors.length > 0) return undefined;
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number") node.value = node.source;
    },
    Seq(_, node) {
      if (node.tag === REFERENCE) node.items.unshift(document.createNode(REFERENCE));
    },
  });
  try {
    // An alias may contain itself. The copy throws for that, as `toJS` does for too many aliases.
    return anyRecord.parse(JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 1000 }))));
  } catch {
    return undefined;
  }
}
