import { type Command, InvalidArgumentError, Option } from "commander";
import { placeOf } from "../../base/comment-place.ts";
import { shortId } from "../../base/text.ts";
import { addCommand } from "../command.ts";
import { type CommonOptions, openHere, type Terminal } from "../context.ts";
import { printComments } from "../present-task.ts";
import { note, print } from "../terminal.ts";

interface Lines {
  line: number;
  end_line?: number;
}

interface CommentOptions extends CommonOptions {
  path?: string;
  line?: Lines;
  old?: boolean;
  resolve?: boolean;
  reopen?: boolean;
  delete?: boolean;
}

const CHANGES = ["resolve", "reopen", "delete"] as const;

export function addCommenting(program: Command): void {
  const command = addCommand(program, "comment <id> [text...]", "comment on a proposal, or list its comments")
    .option("--path <file>", "the file that it is about, as the diff names it")
    .option("--line <line>", "the line after the change, or a range such as 12-15", lines)
    .option("--old", "count the lines as before the change, to point at a removed one");
  for (const change of CHANGES) {
    const others = ["path", "line", "old", ...CHANGES.filter((other) => other !== change)];
    command.addOption(new Option(`--${change}`, `${change} the comment that has this id`).conflicts(others));
  }
  command.action(async (id: string, words: string[], options: CommentOptions) => {
    const change = CHANGES.find((name) => options[name]);
    if (change && words.length > 0) command.error(`error: --${change} takes no text`);
    const { terminal } = await openHere(options);
    if (change) return changeComment(terminal, id, change);
    const { path, line, old } = options;
    if (words.length === 0 && path === undefined && !line && !old) return listComments(terminal, id);
    const place = { path, ...line, side: old ? ("old" as const) : undefined };
    const added = await terminal.call("add_comment", { patch_task_id: id, body: words.join(" "), ...place });
    await terminal.show(added, () => {
      print("Comment ", ["bold", shortId(added.id)], ` on ${placeOf(added)}`);
      const refine = `patchgate refine ${shortId(added.task_id)} --comments`;
      note([
        "dim",
        `The model gets it with the proposal's next result. To have an agent act on it: ${refine}`,
      ]);
    });
  });
}

async function listComments(terminal: Terminal, task_id: string): Promise<void> {
  const { comments } = await terminal.call("read_task", { task_id, wait_seconds: 0 });
  await terminal.show({ comments }, () =>
    comments.length > 0 ? printComments(comments) : note("It has no comments."),
  );
}

async function changeComment(
  terminal: Terminal,
  comment_id: string,
  change: (typeof CHANGES)[number],
): Promise<void> {
  const result =
    change === "delete"
      ? await terminal.call("delete_comment", { comment_id })
      : await terminal.call("resolve_comment", { comment_id, resolved: change === "resolve" });
  const done = { resolve: "Resolved", reopen: "Reopened", delete: "Deleted" }[change];
  await terminal.show(result, ({ id }) => print(`${done} ${shortId(id)}`));
}

function lines(text: string): Lines {
  const [, first, last] = /^([1-9]\d{0,8})(?:-([1-9]\d{0,8}))?$/.exec(text) ?? [];
  if (!first) throw new InvalidArgumentError("It must be a line from 1, or a range such as 12-15.");
  return { line: Number(first), end_line: last ? Number(last) : undefined };
}
