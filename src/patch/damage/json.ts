import { visit } from "jsonc-parser";
import stripBom from "strip-bom";
import type { Damage } from "./damage.ts";

const JSON_FILE =
  /\.(json|jsonc|ipynb|geojson|jsonld|webmanifest|har|avsc|code-workspace)$|(^|\/)(composer|Pipfile|flake|deno)\.lock$|(^|\/)\.(babel|swc|jshint)rc$/i;
/** The programs that read these take comments and trailing commas. */
const WITH_COMMENTS =
  /\.(jsonc|code-workspace)$|(^|\/)([jt]sconfig[^/]*\.json|\.vscode\/[^/]*|\.?devcontainer\.json|(\.eslintrc|tslint|turbo|deno|api-extractor|typedoc|appsettings[^/]*)\.json|\.(babel|swc|jshint)rc)$/i;

/** Finds where a change breaks a JSON file that was valid. */
export function brokenJson(path: string, before: string, after: string): Damage[] {
  if (!JSON_FILE.test(path)) return [];
  const lenient = WITH_COMMENTS.test(path);
  const line = firstError(after, lenient);
  if (line === undefined || firstError(before, lenient) !== undefined) return [];
  return [
    { rule: "invalid_json", line, predicate: "is not valid JSON. The file was valid before this change." },
  ];
}

function firstError(text: string, lenient: boolean): number | undefined {
  let line: number | undefined;
  try {
    visit(
      stripBom(text),
      { onError: (_error, _offset, _length, startLine) => void (line ??= startLine + 1) },
      { disallowComments: !lenient, allowTrailingComma: lenient },
    );
  } catch (error) {
    // The parser recurses, so it cannot judge what is nested deeper than the stack.
    if (!(error instanceof RangeError)) throw error;
  }
  return line;
}
