import { createReadStream } from "node:fs";
import { relative, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { InvalidArgumentError, type Command } from "commander";
import { messageOf, PatchgateError } from "../../base/errors.ts";
import { MAX_PATCH_BYTES } from "../../base/limits.ts";
import { realPath } from "../../base/paths.ts";
import { shortId } from "../../base/text.ts";
import type { At } from "../../changes/proposals/starting-point.ts";
import type { NewProposal } from "../../changes/proposals/summary.ts";
import { atOption, uncommittedPathsOption } from "../at-option.ts";
import { addCommand } from "../command.ts";
import { openHere, type CommonOptions, Terminal } from "../context.ts";
import { noteNextStep } from "../next-step.ts";
import { printSummary } from "../present.ts";
import { note, print } from "../terminal.ts";
import { type OwnerStep } from "../../base/schemas/owner-step.ts";

interface SubmitOptions extends CommonOptions {
  title?: string;
  parent?: string;
  dropPaths?: string[];
  at?: At;
  uncommittedPaths?: string[];
  allowedPaths?: string[];
  verbatim?: boolean;
  ownerSteps?: OwnerStep[];
  rejectedPatch?: string;
}

export function addProposing(program: Command): void {
  addCommand(program, "submit [file]", "propose a patch from a file or standard input")
    .option("--title <text>", "what it does, in one line; the default commit message")
    .option("--parent <id>", "build on an earlier proposal")
    .option(
      "--drop-paths <paths...>",
      "leave out the parent's changes to these; a patch is then read only if named, or as -",
    )
    .addOption(atOption())
    .addOption(uncommittedPathsOption())
    .option("--allowed-paths <patterns...>", "refuse changes to any other path")
    .option("--verbatim", "text that looks damaged is meant as it is")
    .option(
      "--owner-steps <json>",
      'such as [{"action": "move", "path": "a", "to": "b"}]; a patch is then read only if named',
      parseJson,
    )
    .option("--rejected-patch <id>", "propose the patch that a refusal named, with the steps that it needs")
    .action(async (file: string | undefined, options: SubmitOptions) => {
      const { terminal, workspace_id, root } = await openHere(options);
      const proposal = await terminal.call("submit_patch_file", {
        workspace_id,
        title: options.title,
        bytes:
          (options.dropPaths || options.ownerSteps || options.rejectedPatch) && file === undefined
            ? undefined
            : await readPatch(file),
        drop_paths: options.dropPaths,
        at: options.at,
        uncommitted_paths: options.uncommittedPaths,
        folder: relative(root, realPath(process.cwd())).replaceAll(sep, "/"),
        parent_task_id: options.parent,
        allowed_paths: options.allowedPaths,
        verbatim: options.verbatim,
        owner_steps: options.ownerSteps,
        rejected_patch: options.rejectedPatch,
      });
      await showProposal(terminal, proposal);
    });

  addCommand(program, "rebase <id>", "copy a proposal onto today's HEAD")
    .addOption(atOption())
    .addOption(uncommittedPathsOption())
    .action(
      async (
        patch_task_id: string,
        options: CommonOptions & Pick<SubmitOptions, "at" | "uncommittedPaths">,
      ) => {
        const { terminal } = await openHere(options);
        await showProposal(
          terminal,
          await terminal.call("rebase_controlled_patch", {
            patch_task_id,
            at: options.at,
            uncommitted_paths: options.uncommittedPaths,
          }),
        );
      },
    );
}

/** The operation checks the shape. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(`It is not JSON: ${messageOf(error)}`);
  }
}

function showProposal(terminal: Terminal, proposal: NewProposal): Promise<void> {
  return terminal.show(proposal, ({ task_id, base_head }) => {
    print(
      "Proposal ",
      ["bold", shortId(task_id)],
      proposal.revision > 1 ? `, revision ${proposal.revision},` : "",
      ` on ${base_head ? shortId(base_head) : "an unborn branch"}`,
      proposal.proposal_state === "applied" ? ", applied already" : "",
    );
    printSummary(proposal);
    return noteNextStep(terminal, task_id);
  });
}

/** Reads just past the limit, so that an endless input is refused like any oversized patch. */
async function readPatch(file = "-"): Promise<Buffer> {
  if (file === "-" && process.stdin.isTTY) note(["dim", "Paste the patch, then press Ctrl-D."]);
  try {
    return await buffer(upToLimit(file === "-" ? process.stdin : createReadStream(file)));
  } catch (error) {
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `${file} cannot be read: ${messageOf(error)}`,
      "Name a patch file.",
    );
  }
}

async function* upToLimit(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    yield chunk;
    if ((size += chunk.length) > MAX_PATCH_BYTES) return;
  }
}
