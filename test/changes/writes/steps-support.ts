import { answer } from "../../mcp/support.ts";

/** "a>b" moves, "a>" deletes, and "+a" makes executable. */
export const steps = (text): any[] =>
  text
    .split(" ")
    .filter(Boolean)
    .map((word) => {
      const [path, to] = word.split(">");
      if (to === undefined) return { action: "make_executable", path: path.slice(1) };
      return to === "" ? { action: "delete", path } : { action: "move", path, to };
    });

/** Asks for a write, which must wait for a person, and approves it as one. Repeating the call then carries it out. */
export async function approve(gate, name, args) {
  const { error } = await gate.attempt(name, args);
  if (error?.code !== "APPROVAL_REQUIRED") throw new Error(`No person was asked: ${error?.message}`);
  answer(gate, error.details.request_id);
}

export const applying = (id) =>
  ["apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY" }] as const;

export async function applyApproved(gate, id) {
  await approve(gate, ...applying(id));
  return gate.apply(id);
}
