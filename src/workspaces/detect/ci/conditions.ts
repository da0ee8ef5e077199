import { statementsOf, type Statement } from "./shell.ts";

const WORD = String.raw`"[^"$\x60\\]*"|'[^']*'|[\w.+-]+`;
const COMPARISON = new RegExp(String.raw`^\[\[? (${WORD}) (==?|!=) (${WORD}) \]\]?$`);
const CLAUSE = /(?:^|[;\n])\s*(?:(?:el)?if (.*?)\s*[;\n]\s*then|else|fi)(?=\s|$)/;

/**
 * The statements that run in place of one that chooses between them, if its conditions can be told beforehand. Once a
 * matrix's values are filled in, many compare two fixed words.
 */
export function chosenBy(statement: Statement): Statement[] {
  const script = branchOf(statement.text);
  return script === undefined ? [statement] : statementsOf(script).flatMap(chosenBy);
}

function branchOf(text: string): string | undefined {
  // A second try gives the same result as a first one in a new worktree.
  const retried = /^([^|\n]+) \|\| \(?(?:[^|\n]* && )?\1\)?$/.exec(text)?.[1];
  if (retried !== undefined) return retried;
  const [, guard, guarded] = /^(\[.*?\]) && ([^|;\n]+)$/.exec(text) ?? [];
  if (guard !== undefined) return truthOf(guard) === undefined ? undefined : truthOf(guard) ? guarded : "";
  const isOneIf = /^if [^]*\bfi$/.test(text) && text.match(/\bfi\b/g)?.length === 1;
  if (!isOneIf) return undefined;
  // Conditions and their scripts take turns. That of `else` and of `fi` is undefined.
  const [, ...parts]: (string | undefined)[] = text.split(CLAUSE);
  for (let at = 0; at < parts.length; at += 2) {
    const holds = parts[at] === undefined || truthOf(parts[at] ?? "");
    if (holds !== false) return holds && parts[at + 1];
  }
  return undefined;
}

function truthOf(condition: string): boolean | undefined {
  const [, one, operator, other] =
    COMPARISON.exec(condition)?.map((word) => word.replace(/^["']|["']$/g, "")) ?? [];
  return operator === undefined ? undefined : (one === other) !== (operator === "!=");
}
