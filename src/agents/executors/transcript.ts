import { isAbsolute, relative, sep } from "node:path";
import { type EvidenceItem, type Usage, cutItem } from "../../base/evidence.ts";

const MAX_ITEMS = 200;
const MAX_MESSAGE_CHARS = 200_000;

/** What is held of one command or diff. The record cuts it further, once secrets have been found in it whole. */
const MAX_HELD_CHARS = 16_000;

/** What an agent has said and done so far, in bounded memory. */
export class Transcript {
  threadId: string | undefined;
  readonly usage: Usage = {};
  readonly items = new Map<string, EvidenceItem>();
  omitted = 0;
  #message = "";
  #cut = 0;
  #closed = true;
  readonly #worktree: string;
  readonly #progress: (line: string) => void;

  constructor(worktree: string, progress: (line: string) => void) {
    this.#worktree = worktree;
    this.#progress = progress;
  }

  /** The latest message, finished or not. Of a very long one the end is kept, where the conclusion is. */
  get message(): string {
    return this.#cut > 0 ? `[${this.#cut} earlier characters cut]\n${this.#message}` : this.#message;
  }

  get commandRunning(): boolean {
    return [...this.items.values()].some(
      ({ type, status }) => type === "commandExecution" && status === "inProgress",
    );
  }

  /** Adds to the message being streamed, or begins the next. */
  stream(text: string): void {
    if (this.#closed) [this.#message, this.#cut, this.#closed] = ["", 0, false];
    this.#message += text;
    const excess = this.#message.length - MAX_MESSAGE_CHARS;
    if (excess > 0) [this.#message, this.#cut] = [this.#message.slice(excess), this.#cut + excess];
  }

  endMessage(): void {
    if (!this.#closed && this.#message.trim()) this.#progress(this.message.trim());
    this.#closed = true;
  }

  /** A whole message, which replaces whatever was streamed of it. */
  say(text: string): void {
    if (!text.trim()) return;
    this.#closed = true;
    this.stream(text);
    this.endMessage();
  }

  /** Adds an item, or replaces the one with its id. */
  observe(seen: EvidenceItem): void {
    const item = cutItem({ ...seen }, MAX_HELD_CHARS);
    item.changes &&= item.changes.map((change) => ({ ...change, path: this.#local(change.path) }));
    const before = this.items.get(item.id);
    this.items.set(item.id, item);
    const line = describe(item);
    if (line !== undefined && line !== (before && describe(before))) this.#progress(line);
    for (const id of this.items.keys()) {
      if (this.items.size <= MAX_ITEMS) break;
      this.items.delete(id);
      this.omitted += 1;
    }
  }

  #local(path: string): string {
    if (!isAbsolute(path)) return path;
    return path.startsWith(this.#worktree + sep) ? relative(this.#worktree, path).replaceAll(sep, "/") : path;
  }
}

function describe({ type, status, command, exit_code, changes, tool }: EvidenceItem): string | undefined {
  const subject = command || changes?.map(({ path }) => path).join(", ") || tool || type;
  if (status === "declined") return `denied: ${subject}`;
  if (status === "failed") return `${exit_code === undefined ? "failed" : `exit ${exit_code}`}: ${subject}`;
  if (type === "commandExecution") return command ? `$ ${command}` : undefined;
  return status === "completed" ? `edited ${subject}` : undefined;
}
