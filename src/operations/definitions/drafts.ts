import * as z from "zod";
import { PatchgateError } from "../../base/errors.ts";
import { changeOf, changes } from "../../base/db/changes.ts";
import { drafts } from "../../base/db/drafts.ts";
import { findOutline } from "../../base/db/proposals.ts";
import { enterTask } from "../../changes/proposals/enter.ts";
import { id } from "../arguments.ts";
import { defineOperation } from "../definition.ts";

const MAX_DRAFTS = 200;

/** The commit message belongs to the change, so every revision has it. */
const MESSAGE = "message";

/** Drafts are kept here, so that they follow the person to another browser, or to another address of the page. */
export const draftOperations = {
  save_draft: defineOperation({
    description: "Keep text that a person has typed about a task. Empty text removes the draft.",
    effect: "replaces",
    principal: "person",
    input: { task_id: id, key: id.max(5000), text: z.string().max(250_000) },
    output: z.object({}),
    ledgerName: () => undefined,
    async run(context, { task_id, key, text }) {
      const { db } = context;
      await enterTask(context, task_id);
      const proposal = findOutline(db, task_id);
      db.transaction(() => {
        if (proposal && key === MESSAGE)
          return void changes.update(db, { message: text || null }, { id: proposal.change_id });
        drafts.remove(db, { task_id, key });
        if (text === "") return;
        if (drafts.all(db, { task_id }).length >= MAX_DRAFTS) {
          const message = `Task ${task_id} has ${MAX_DRAFTS} drafts, which is the limit.`;
          throw new PatchgateError("LIMIT_EXCEEDED", message, "Send or clear some.");
        }
        drafts.insert(db, { task_id, key, text });
      });
      return {};
    },
  }),
  read_drafts: defineOperation({
    description: "A task's drafts, by key.",
    effect: "reads",
    principal: "person",
    input: { task_id: id },
    output: z.object({ drafts: z.record(z.string(), z.string()) }),
    async run(context, { task_id }) {
      await enterTask(context, task_id);
      const rows = drafts.all(context.db, { task_id });
      const proposal = findOutline(context.db, task_id);
      const message = proposal && changeOf(context.db, proposal).message;
      const own = Object.fromEntries(rows.map(({ key, text }) => [key, text]));
      return { drafts: { ...own, ...(message && { [MESSAGE]: message }) } };
    },
  }),
};
