import { useState } from "preact/hooks";
import { post } from "./client.ts";

// What was typed and not yet sent. The tab keeps it, which works while the server is down. The server keeps a copy,
// because the next launch has another port, and so none of this tab's storage.

const SAVE_DELAY_MS = 300;

const saved = new Map<string, Record<string, string>>();
const timers = new Map<string, number>();

const slotOf = (id: string, key: string): string => `draft ${id} ${key}`;

/** Takes note of the server's drafts about a task. The tab's own version of one comes first. */
export function adoptDrafts(id: string, drafts: Record<string, string>): void {
  saved.set(id, drafts);
}

/** Empty when there is none. */
export function readDraft(id: string, key: string): string {
  return sessionStorage.getItem(slotOf(id, key)) ?? saved.get(id)?.[key] ?? "";
}

export function saveDraft(id: string, key: string, text: string): void {
  if (text === readDraft(id, key)) return;
  const slot = slotOf(id, key);
  sessionStorage.setItem(slot, text);
  // The server keeps none about a request that has no task.
  if (!saved.has(id)) return;
  window.clearTimeout(timers.get(slot));
  const save = (): void => void post({ operation: "save_draft", task_id: id, key, text });
  timers.set(slot, window.setTimeout(save, text === "" ? 0 : SAVE_DELAY_MS));
}

export function useDraft(id: string, key: string, initial = ""): [string, (text: string) => void] {
  const [text, setText] = useState(() => readDraft(id, key) || initial);
  function change(typed: string): void {
    setText(typed);
    saveDraft(id, key, typed);
  }
  return [text, change];
}
