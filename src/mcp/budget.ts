import { bounded, fit, jsonLength } from "../base/page.ts";
import type { ProposalSummary } from "../changes/proposals/summary.ts";

/** The size of a whole tool result, as JSON text. Hosts cut longer ones, some of them silently. */
export const MAX_RESULT_CHARS = 24_000;

/** Kept for the paging fields, notices and the wording of hints. */
const RESERVE_CHARS = 800;

/** The characters that a tool result has left once `fields` are in it. */
export function roomBeside(fields: object): number {
  return Math.max(MAX_RESULT_CHARS - RESERVE_CHARS - jsonLength(fields), 1000);
}

/** The items from `offset` that fit beside `fields`, as the field `name`. */
export function withListPage(
  fields: object,
  name: string,
  items: readonly unknown[],
  offset: number,
): object {
  const rest = items.slice(offset);
  const page = fit(rest, roomBeside(fields));
  return {
    ...fields,
    next_offset: page.length < rest.length ? offset + page.length : undefined,
    [name]: page,
  };
}

/** A proposal's lists, cut to about `room` characters in all. */
export function boundedSummary(
  { files = [], owner_steps, uncommitted, repairs = [], warnings = [] }: Partial<ProposalSummary>,
  room: number,
): object {
  return {
    ...bounded("files", files, room / (2 + Number(!!uncommitted) + 3 * Number(!!owner_steps))),
    ...(owner_steps && bounded("owner_steps", owner_steps, room / 6)),
    ...(uncommitted && bounded("uncommitted", uncommitted, room / 6)),
    ...bounded("repairs", repairs, room / 4),
    ...bounded("warnings", warnings, room / 4),
  };
}
