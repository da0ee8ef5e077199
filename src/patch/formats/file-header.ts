import { excerpt, trim, withoutEnding, type Bytes } from "../bytes.ts";
import type { Position, Section } from "../model.ts";
import { insideRoot } from "../path-rules.ts";
import { modeProblems } from "../policy.ts";
import type { Problem } from "../problems.ts";
import type { PatchReport } from "../report.ts";
import { stepFor } from "../steps/declared.ts";
import { commonPath, decodeName, gitNames, headerName, withoutUsualPrefix, type Names } from "./names.ts";

const GIT_FIELD =
  /^(old mode|new mode|new file mode|deleted file mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index|Binary files|GIT binary patch) ?(.*)/s;

export interface FileHeader extends Omit<Section, "hunks" | keyof Position> {
  /** What precedes the new name, such as `b/`. Undefined when the header has only one name to tell by. */
  prefix: string | undefined;
  /** The file is deleted, or the header breaks a rule that no step can meet. Its hunks are read only to pass over them. */
  refused: boolean;
  /** It has a `+++` line, which git writes only before hunks. */
  promisesHunks: boolean;
  /** The index of the line after it. */
  end: number;
}

export function isNamePair(lines: readonly Bytes[], at: number): boolean {
  return lines[at]?.startsWith("--- ") === true && lines[at + 1]?.startsWith("+++ ") === true;
}

/** Whether a `---` and `+++` pair names one file, as a removed and an added line hardly ever would. */
export function namesAgree(lines: readonly Bytes[], at: number): boolean {
  const [before, after] = [headerName(lines[at] ?? ""), headerName(lines[at + 1] ?? "")];
  return before === null || after === null || commonPath(before, after) !== undefined;
}

export function startsFileHeader(lines: readonly Bytes[], at: number): boolean {
  const line = lines[at] ?? "";
  if (line.startsWith("diff --git ") || isNamePair(lines, at)) return true;
  return line.startsWith("+++ ") && lines[at + 1]?.startsWith("@@") === true;
}

/** Reads `diff --git` with its fields, a `---` and `+++` pair, or both. */
export function readFileHeader(
  lines: readonly Bytes[],
  start: number,
  root: string | undefined,
  report: PatchReport,
): FileHeader {
  let at = start;
  const line = (): Bytes => withoutEnding(lines[at] ?? "");
  const git = line().startsWith("diff --git ") ? gitNames(trim(line().slice(11))) : undefined;
  const fields = new Map<string, Bytes>();
  if (git) {
    for (at++; GIT_FIELD.test(line()); at++) {
      const [, key = "", value = ""] = GIT_FIELD.exec(line()) ?? [];
      if (key.endsWith("mode") && !/^\d{6}$/.test(trim(value))) break;
      fields.set(key, trim(value));
    }
  }
  const before = isNamePair(lines, at) ? headerName(lines[at++] ?? "") : undefined;
  const after = line().startsWith("+++ ") ? headerName(lines[at++] ?? "") : undefined;
  const pair = after === undefined ? undefined : { before: before === undefined ? after : before, after };

  // An absolute name has no prefix. Adding the usual one lets it be compared like any other name.
  const prefixed = (prefix: string, name: string | null): string | null => {
    const inside = name && insideRoot(name.replace(/^[ab]\/(?=\/|[a-z]:)/i, ""), root, report);
    return inside ? prefix + inside : name;
  };
  const [gitSides, pairSides] = [git, pair].map(
    (names) => names && { before: prefixed("a/", names.before), after: prefixed("b/", names.after) },
  );
  const { disagreement, ...target } = identify(gitSides, pairSides);
  const problems = declaredProblems(
    target.path,
    fields,
    after === null,
    (name) => insideRoot(name, root, report) ?? name,
  );
  if (problems.length === 0 && disagreement)
    problems.push({ ...disagreement, path: target.path, patch_line: start + 1 });
  const isCutShort = !pair && !fields.has("new file mode") && !/^(@@|diff |$)/.test(line());
  if (problems.length === 0 && isCutShort) {
    const message = `This is no header that git writes: ${JSON.stringify(excerpt(line()))}`;
    problems.push({ rule: "syntax", path: target.path, patch_line: at + 1, message });
  }
  for (const problem of problems) report.refuse(problem);

  const creates = fields.has("new file mode") || before === null;
  if (!git || (before === undefined && !creates)) report.repair("headers", target.path);
  if (target.prefix !== undefined && target.prefix !== "b/") report.repair("path_prefix", target.path);
  const newPath = problems.find(({ rule }) => rule === "rename")?.new_path;
  const [, oldBlob, newBlob] = /^([0-9a-f]{7,})\.\.([0-9a-f]{7,})/.exec(fields.get("index") ?? "") ?? [];
  return {
    ...target,
    ...(newPath !== undefined && { path: newPath, unstripped: undefined }),
    isRearranged: problems.length > 0,
    creates,
    blobs: oldBlob && newBlob ? { before: oldBlob, after: newBlob } : undefined,
    refused: problems.some((problem) => problem.rule === "delete" || !stepFor(problem)),
    promisesHunks: pair !== undefined,
    end: at,
  };
}

interface Identity extends Pick<FileHeader, "path" | "unstripped" | "prefix"> {
  disagreement?: Pick<Problem, "rule" | "message" | "new_path">;
}

function identify(git: Names | undefined, pair: Names | undefined): Identity {
  const before = pair?.before ?? git?.before;
  const after = pair?.after ?? git?.after;
  if (!before || !after) {
    const name = after ?? before ?? "";
    return { path: withoutUsualPrefix(name), unstripped: name, prefix: undefined };
  }
  const common = commonPath(before, after);
  const declared = git?.before && git.after ? commonPath(git.before, git.after) : common;
  if (!common || !declared) {
    const message = `The headers name two files, "${before}" and "${after}".`;
    const disagreement = { rule: "rename", message, new_path: withoutUsualPrefix(after) } as const;
    return { path: withoutUsualPrefix(before), prefix: undefined, disagreement };
  }
  if (declared.path !== common.path) {
    const message = `The diff --git line names "${declared.path}", but the lines below it name "${common.path}".`;
    return { ...common, disagreement: { rule: "syntax", message } };
  }
  if (git || common.prefix === "b/") return common;
  // `a/f` twice may be a prefix or a folder, and so may `old/f` with `new/f`.
  if (common.prefix === "")
    return { path: withoutUsualPrefix(common.path), unstripped: common.path, prefix: "" };
  return { ...common, unstripped: before };
}

/** What the header asks for that no proposal may do. */
function declaredProblems(
  path: string,
  fields: ReadonlyMap<string, Bytes>,
  vanishes: boolean,
  fromRoot: (name: string) => string,
): Problem[] {
  const renamedTo = fields.get("rename to");
  const problems = modeProblems(
    renamedTo ? fromRoot(decodeName(renamedTo)) : path,
    fields.get("old mode") ?? fields.get("deleted file mode"),
    fields.get("new mode") ?? fields.get("new file mode"),
  );
  const isDeleted = vanishes || fields.has("deleted file mode");
  if (isDeleted) problems.push({ rule: "delete", path, message: "The file is deleted." });
  for (const rule of ["rename", "copy"] as const) {
    const target = fields.get(`${rule} to`) ?? fields.get(`${rule} from`);
    if (!target) continue;
    // These fields have no prefix, so they name the file more surely than the `diff --git` line does.
    const [from, to] = [fields.get(`${rule} from`), fields.get(`${rule} to`)].map(
      (name) => name && fromRoot(decodeName(name)),
    );
    const message = `The patch asks for a ${rule} to "${decodeName(target)}".`;
    problems.push({ rule, path: from ?? path, new_path: to, message });
  }
  if (!isDeleted && (fields.has("Binary files") || fields.has("GIT binary patch"))) {
    problems.push({ rule: "binary", path, message: "The patch is a binary one." });
  }
  return problems;
}
