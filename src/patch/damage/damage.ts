import { brokenJson } from "./json.ts";
import { standIns } from "./stand-ins.ts";

/** A sign that a file's new text is not what its writer meant. A patch is refused for it, unless it is `verbatim`. */
export interface Damage {
  rule: "stand_in" | "emptied" | "invalid_json" | "draft";
  /** In the new text. */
  line: number;
  /** It completes a sentence whose subject is the line. It never quotes the file, so it needs no redaction. */
  predicate: string;
}

/** The damage that a file's two versions show. A new file has "" before. */
export function findDamage(path: string, before: string, after: string): Damage[] {
  if (!/\S/.test(after) && /\S/.test(before))
    return [
      { rule: "emptied", line: 1, predicate: "is left empty: the change removes all of the file's text." },
    ];
  return [...standIns(path, before, after), ...brokenJson(path, before, after)];
}
