import { nameSome } from "../base/page.ts";
import type { Repository } from "../base/git/repository.ts";
import { gitFields } from "../base/git/run.ts";
import { asArguments, WITHOUT_LFS, type CheckoutRules } from "../worktree/checkout/source.ts";

/** Says which of the owner's edits a command does not see. `counts` is asked about each edited file. */
export async function uncommittedNotes(
  repository: Repository,
  { config }: CheckoutRules,
  counts: (path: string) => boolean,
): Promise<string[]> {
  // A clean filter may write into the repository, as Git LFS does.
  const filters = Object.keys(config).filter((key) => /^filter\..*\.(clean|process|required)$/.test(key));
  const off = Object.fromEntries(filters.map((key) => [key, key.endsWith("required") ? "false" : ""]));
  const options = [
    "--porcelain=v2",
    "-z",
    "--no-renames",
    "--untracked-files=no",
    "--ignore-submodules=untracked",
  ];
  const records = await gitFields(repository, ["status", ...options], {
    config: asArguments({ ...off, ...WITHOUT_LFS }),
  });
  const entries = records.map((record) => {
    const fields = record.split(" ");
    return {
      path: fields.slice(fields[0] === "u" ? 10 : 8).join(" "),
      isEditedSubmodule: /^S.M/.test(fields[2] ?? ""),
    };
  });
  const files = entries.flatMap(({ path, isEditedSubmodule }) =>
    !isEditedSubmodule && counts(path) ? [path] : [],
  );
  const submodules = entries.flatMap(({ path, isEditedSubmodule }) => (isEditedSubmodule ? [path] : []));
  return [
    files.length > 0 &&
      `It ran without the uncommitted edits to ${nameSome(files)}. At work_tree, it has them.`,
    submodules.length > 0 &&
      `It ran without the uncommitted edits in the submodule ${nameSome(submodules)}, which no run gets.`,
  ].filter((note) => note !== false);
}
