import { useState } from "preact/hooks";
import { send } from "./client.ts";

// What was typed and not yet sent. The server keeps it, for every browser. Until the server has it, this browser's
// storage does, which outlasts the server and the tab.

const SAVE_DELAY_MS = 300;
const RETRY_MS = 10_000;

const saved = new Map<string, Record<string, string>>();
/** What was typed in this tab. The server's copy may lag behind it. */
const typedHere = new Map<string, string>();
const timers = new Map<string, number>();

const slotOf = (id: string, key: string): string => `draft ${id} ${key}`;

/** Takes note of the server's drafts about a task, and sends it those that it lacks. */
export function adoptDrafts(id: string, drafts: Record<string, string>): void {
  const isFirst = !saved.has(id);
  saved.set(id, drafts);
  const prefix = slotOf(id, "");
  for (const slot of isFirst ? Object.keys(localStorage) : []) {
    if (!slot.startsWith(prefix)) continue;
    typedHere.set(slot, localStorage.getItem(slot) ?? "");
    upload(id, slot.slice(prefix.length), 0);
  }
}

/** Empty when there is none. */
export function readDraft(id: string, key: string): string {
  const slot = slotOf(id, key);
  return typedHere.get(slot) ?? localStorage.getItem(slot) ?? saved.get(id)?.[key] ?? "";
}

export function saveDraft(id: string, key: string, text: string): void {
  if (text === readDraft(id, key)) return;
  const slot = slotOf(id, key);
  typedHere.set(slot, text);
  localStorage.setItem(slot, text);
  // The server keeps none about a request that has no task.
  if (saved.has(id)) upload(id, key, text === "" ? 0 : SAVE_DELAY_MS);
  else if (text === "") localStorage.removeItem(slot);
}

function upload(task_id: string, key: string, delay: number): void {
  const slot = slotOf(task_id, key);
  async function save(): Promise<void> {
    const text = localStorage.getItem(slot);
    if (text === null) return;
    const { error } = await send({ operation: "save_draft", task_id, key, text });
    if (error?.code === "UNREACHABLE") upload(task_id, key, RETRY_MS);
    else if (!error && text === localStorage.getItem(slot)) localStorage.removeItem(slot);
    // A later text may have overtaken this one on the way.
    else if (!error) saveAgain();
  }
  function saveAgain(): void {
    localStorage.setItem(slot, readDraft(task_id, key));
    upload(task_id, key, SAVE_DELAY_MS);
  }
  window.clearTimeout(timers.get(slot));
  timers.set(
    slot,
    window.setTimeout(() => void save(), delay),
  );
}

export function useDraft(id: string, key: string, initial = ""): [string, (text: string) => void] {
  const [text, setText] = useState(() => readDraft(id, key) || initial);
  function change(typed: string): void {
    setText(typed);
    saveDraft(id, key, typed);
  }
  return [text, change];
}
