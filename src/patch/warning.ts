import type { Damage } from "./damage/damage.ts";

/** Something that landed as it was written, and that whoever approves it should look at. */
export interface Warning {
  rule: "secret" | Damage["rule"];
  path: string;
  /** In the proposal's version of the file. */
  line: number;
  /** It never quotes the file, so it needs no redaction. */
  message: string;
}

export function warning(
  path: string,
  { rule, line, predicate }: Omit<Damage, "rule"> & Pick<Warning, "rule">,
): Warning {
  return { rule, path, line, message: `${path}:${line} ${predicate}` };
}
