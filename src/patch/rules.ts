const MALFORMED = "PATCH_MALFORMED";
const REJECTED = "PATCH_REJECTED";
const DOES_NOT_APPLY = "PATCH_DOES_NOT_APPLY";

/** Every rule, in the order that decides an error's code. The error reference is generated from this table. */
export const RULES = {
  syntax: {
    code: MALFORMED,
    meaning: "Part of the input cannot be read as a patch or an edit.",
    fix: "Correct that part. A unified diff has `--- a/path`, `+++ b/path`, `@@`, then lines that start with a space, `-` or `+`.",
  },
  empty: {
    code: MALFORMED,
    meaning: "The input is blank, or a file's section has no hunk.",
    fix: "Send at least one hunk or edit for each file.",
  },
  truncated: {
    code: MALFORMED,
    meaning: "The patch is cut off.",
    fix: "Send the whole patch again. If it is a whole unified diff, correct the last hunk's counts or write its header as a bare `@@`.",
  },
  delete: {
    code: REJECTED,
    meaning: "A file is deleted.",
    fix: "Only a person deletes a file: ask for it in owner_steps.",
  },
  rename: {
    code: REJECTED,
    meaning: "A file is renamed, or its two headers name different files.",
    fix: "Only a person moves a file: ask for it in owner_steps.",
  },
  copy: {
    code: REJECTED,
    meaning: "A file is declared a copy of another.",
    fix: "Add the new file with its whole content.",
  },
  binary: {
    code: REJECTED,
    meaning: "The old or new content holds a NUL byte, or the patch is a binary one.",
    fix: "Leave binary and UTF-16 files out: only the repository's owner changes them.",
  },
  encoding: {
    code: REJECTED,
    meaning: "The change would lose bytes that are not UTF-8, or leave a file in two encodings.",
    fix: "Change only that file's ASCII text, in parts that leave its other lines out. The repository's owner can convert it to UTF-8.",
  },
  redacted: {
    code: REJECTED,
    meaning: "The change adds a `[REDACTED:…]` marker of Patchgate's own.",
    fix: "Leave the redacted lines as they are: change the text around them, and do not send the whole file.",
  },
  mode_change: {
    code: REJECTED,
    meaning: "A file's mode changes.",
    fix: "Only a person changes a mode: owner_steps can ask to make a file executable.",
  },
  executable: {
    code: REJECTED,
    meaning: "A new file is executable.",
    fix: "Only a person makes a file executable: ask for it in owner_steps.",
  },
  symlink: {
    code: REJECTED,
    meaning: "The path is a symbolic link, or lies below one.",
    fix: "Name the real file: only the repository's owner changes links.",
  },
  submodule: {
    code: REJECTED,
    meaning: "The path is a submodule, or lies inside one.",
    fix: "Propose changes to a submodule in a workspace of its own.",
  },
  unsafe_path: {
    code: REJECTED,
    meaning: "The path could leave the repository, enter `.git` or be misread.",
    fix: "Write paths from the repository's root, with forward slashes.",
  },
  protected_path: {
    code: REJECTED,
    meaning: "The path matches `protected_paths` or its defaults.",
    fix: "Leave protected files out. Only `protected_paths` in the owner's configuration can lift a protection.",
  },
  target_exists: {
    code: REJECTED,
    meaning: "A new file's name is taken, or a file stands where it needs a folder.",
    fix: "Add each file only once. Edit one that exists, or choose another name.",
  },
  case_collision: {
    code: REJECTED,
    meaning: "A new name differs from another only in case or Unicode normalisation.",
    fix: "Use the existing spelling, or a clearly different name.",
  },
  out_of_scope: {
    code: REJECTED,
    meaning: "The path is outside those that the proposal or its parents allow.",
    fix: "Keep the change within the allowed paths.",
  },
  uncommitted: {
    code: REJECTED,
    meaning:
      "A step names a file with uncommitted changes, or a place where the owner has an untracked file.",
    fix: "Leave that step out, or have the owner commit or remove those changes first.",
  },
  stand_in: {
    code: REJECTED,
    meaning:
      "Added text stands in for the file: a placeholder, a patch, conflict markers, line numbers, a fence or escaped newlines.",
    fix: "Send the real text, or change only the lines that differ, with old_text and new_text. A diff goes in `diff`.",
  },
  emptied: {
    code: REJECTED,
    meaning: "Empty content replaces a file that has text.",
    fix: "Leave out an edit that is not needed, or give the file's new text.",
  },
  draft: {
    code: REJECTED,
    meaning: "The prose takes back a part of the patch.",
    fix: "Send only the final version, without the text around it.",
  },
  invalid_json: {
    code: REJECTED,
    meaning: "A valid JSON file or notebook would no longer be valid.",
    fix: "Check the commas, quotes and brackets at that line.",
  },
  no_change: {
    code: REJECTED,
    meaning: "The result equals the base.",
    fix: "Read the files again: the change may be there already.",
  },
  missing_file: {
    code: DOES_NOT_APPLY,
    meaning: "The file to edit, move or delete is not tracked at the base.",
    fix: "Correct the path. To add a file, write `--- /dev/null` as its old name, or give its whole content.",
  },
  context_mismatch: {
    code: DOES_NOT_APPLY,
    meaning: "The old text is not in the file, or the file lacks the expected SHA-256.",
    fix: "Copy the old text exactly from the file, and send the whole patch again. To build on an earlier proposal, name it as the parent.",
  },
  ambiguous: {
    code: DOES_NOT_APPLY,
    meaning: "The change fits more than one place, or nothing fixes its place.",
    fix: "Add unchanged lines around the change until only one place fits. In a unified diff, the right line number also settles it.",
  },
  ambiguous_path: {
    code: DOES_NOT_APPLY,
    meaning: "The patch fits both from the repository's root and from the folder that it was given in.",
    fix: "Write the paths from the repository's root, and submit the patch from there.",
  },
  overlap: {
    code: DOES_NOT_APPLY,
    meaning: "One hunk changes lines that another covers.",
    fix: "Send one hunk for those lines.",
  },
  conflict: {
    code: DOES_NOT_APPLY,
    meaning: "A rebase met changes to the same lines.",
    fix: "Read the files at today's HEAD, and submit the change again.",
  },
} as const;

export type Rule = keyof typeof RULES;

/** The rules that judge what the writer meant, which `verbatim` therefore lifts. */
export const DAMAGE_RULES: readonly Rule[] = ["stand_in", "emptied", "draft", "invalid_json"];
