import type { Emitter } from "highlight.js";
import hljs from "highlight.js/lib/core";
import type { Line } from "./hunks.ts";
import { LANGUAGES } from "./languages.ts";
import type { Piece } from "./pieces.ts";

/** Collects pieces of text in place of highlight.js's markup, so that no repository text is ever parsed as HTML. */
class PieceEmitter implements Emitter {
  readonly pieces: Piece[] = [];
  readonly #scopes: string[] = [];

  addText(text: string): void {
    if (text !== "") this.pieces.push({ text, scope: this.#scopes.at(-1) });
  }
  startScope(scope: string): void {
    this.#scopes.push(scope.split(".", 1).join());
  }
  endScope(): void {
    this.#scopes.pop();
  }
  openNode(scope: string): void {
    this.startScope(scope);
  }
  closeNode(): void {
    this.endScope();
  }
  __addSublanguage({ pieces }: PieceEmitter): void {
    for (const piece of pieces) this.pieces.push(piece);
  }
  finalize(): void {}
  toHTML(): string {
    return "";
  }
}

hljs.configure({ __emitter: PieceEmitter });
for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);

/** Past these a hunk stays plain: some grammars take quadratic time. */
const MAX_LINE_CHARS = 1000;
const MAX_HUNK_LINES = 3000;

/** Colours each side of a hunk as one text, so that a comment or string can span lines. */
export function highlightHunk(path: string, lines: Line[]): Map<Line, Piece[]> {
  const syntax = new Map<Line, Piece[]>();
  const language = path.split(/[./]/).at(-1) ?? "";
  const tooBig = lines.length > MAX_HUNK_LINES || lines.some(({ text }) => text.length > MAX_LINE_CHARS);
  if (tooBig || !hljs.getLanguage(language)) return syntax;
  for (const otherSide of ["add", "del"]) {
    const side = lines.filter(({ kind }) => kind !== otherSide);
    const { _emitter } = hljs.highlight(side.map(({ text }) => text).join("\n"), {
      language,
      ignoreIllegals: true,
    });
    const rows = splitRows((_emitter as PieceEmitter).pieces);
    for (const [index, line] of side.entries()) {
      const pieces = rows[index];
      // A grammar that gives up midway must not cost a character of what is reviewed.
      if (pieces?.map(({ text }) => text).join("") === line.text) syntax.set(line, pieces);
    }
  }
  return syntax;
}

function splitRows(pieces: Piece[]): Piece[][] {
  const rows: Piece[][] = [[]];
  for (const { text, scope } of pieces) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) rows.push([]);
      if (part !== "") rows.at(-1)?.push({ text: part, scope });
    }
  }
  return rows;
}
