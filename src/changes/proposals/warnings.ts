import type { Change, TreeView } from "../../base/tree.ts";
import { patchError, type Problem } from "../../patch/problems.ts";
import { findDamage } from "../../patch/damage/damage.ts";
import { warning, type Warning } from "../../patch/warning.ts";
import { findSecrets, ruleNames } from "../../base/secrets/scan.ts";

const REDACTION_MARKER = /\[REDACTED:([\w-]+)\]/g;

interface ChangedText {
  path: string;
  before: string;
  after: string;
}

/** Reads the text of a change that the policy allows. Throws if it writes a redaction back, or gives the warnings. */
export async function inspectText(changes: readonly Change[], view: TreeView): Promise<Warning[]> {
  const read = async (entry: Change["before"]): Promise<string> =>
    entry ? (await view.content(entry.oid)).toString() : "";
  const files = await Promise.all(
    changes.map(async ({ path, before, after }) => ({
      path,
      before: await read(before),
      after: await read(after),
    })),
  );
  const rules = await ruleNames();
  const problems = files.flatMap((file) => writtenRedactions(file, rules));
  if (problems.length > 0) throw patchError(problems);
  const secrets = await Promise.all(files.map(addedSecrets));
  const damage = files.flatMap(({ path, before, after }) =>
    findDamage(path, before, after).map((found) => warning(path, found)),
  );
  // Interfaces show only the first few, so those that may mean lost text come first.
  return [...damage, ...secrets.flat()];
}

/** A marker that the file held already is its own text, and one that names no rule of ours is another tool's. */
function writtenRedactions({ path, before, after }: ChangedText, rules: ReadonlySet<string>): Problem[] {
  const markersIn = (text: string): RegExpExecArray[] =>
    [...text.matchAll(REDACTION_MARKER)].filter(([, rule = ""]) => rules.has(rule));
  const written = markersIn(after);
  if (written.length <= markersIn(before).length) return [];
  const known = new Set(before.split("\n"));
  const line = after.split("\n").findIndex((text) => !known.has(text) && markersIn(text).length > 0) + 1;
  const message = `${line > 0 ? `Line ${line}` : "The file"} would hold [REDACTED:…], which only hides a secret from the reader.`;
  return [{ rule: "redacted", path, message }];
}

/** A secret that the file held already is not this proposal's doing. */
async function addedSecrets({ path, before, after }: ChangedText): Promise<Warning[]> {
  const found = await findSecrets(after);
  if (found.length === 0) return [];
  const [lines, known] = [after.split("\n"), new Set(before.split("\n"))];
  return found
    .filter(({ line }) => !known.has(lines[line - 1] ?? ""))
    .map(({ rule, line }) =>
      warning(path, { rule: "secret", line, predicate: `adds a likely secret (${rule}).` }),
    );
}
