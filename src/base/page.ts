import { PatchgateError } from "./errors.ts";

export function jsonLength(value: unknown): number {
  return JSON.stringify(value).length;
}

interface Page {
  text: string;
  /** Present when text remains. */
  next_offset?: number;
}

/** The text from `offset` that fits `room` as JSON. It ends at a line's end where it can, and never inside a character. */
export function pageOf(text: string, offset: number, room: number): Page {
  if (offset > text.length) throw pastTheEnd(offset, text.length);
  let page = text.slice(offset, offset + room);
  for (let size = jsonLength(page); size > room; size = jsonLength(page)) {
    page = page.slice(0, Math.floor((page.length * room) / size));
  }
  if (offset + page.length === text.length) return { text: page };
  const lineEnd = page.lastIndexOf("\n") + 1;
  page = lineEnd > page.length / 2 ? page.slice(0, lineEnd) : page.replace(/[\ud800-\udbff]$/, "");
  return { text: page, next_offset: offset + page.length };
}

export function pastTheEnd(offset: number, end: number): PatchgateError {
  const message = `offset ${offset} is past the end, which is at ${end}.`;
  return new PatchgateError("INVALID_ARGUMENT", message, "Pass the next_offset of the page before.");
}

/** The leading items that fit `room` as JSON. */
export function fit<T>(items: readonly T[], room: number): T[] {
  let used = 0;
  const over = items.findIndex((item) => (used += jsonLength(item) + 1) > room);
  return items.slice(0, over < 0 ? undefined : over);
}

type Bounded<Name extends string, T> = Record<Name, T[]> & Partial<Record<`${Name}_omitted`, number>>;

/** A list as the field `name`, cut to `room`. A cut is counted in `<name>_omitted`. */
export function bounded<Name extends string, T>(
  name: Name,
  items: readonly T[],
  room: number,
): Bounded<Name, T> {
  const kept = fit(items, room);
  const omitted = items.length - kept.length;
  return { [name]: kept, ...(omitted > 0 && { [`${name}_omitted`]: omitted }) } as Bounded<Name, T>;
}

const NAMED_AT_MOST = 5;

/** Names for a sentence: the first few, then a count of the rest. */
export function nameSome(names: readonly string[]): string {
  const more = names.length - NAMED_AT_MOST;
  return names.slice(0, NAMED_AT_MOST).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
