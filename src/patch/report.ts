import { MAX_PATCH_FILES } from "../base/limits.ts";
import type { RawProblem } from "./quotes.ts";

const REPAIRS = {
  surrounding_text: "Text and fences around the patch were left out.",
  indentation: "The patch's common indentation was removed.",
  patch_line_endings: "The patch text's own CR line endings were read as LF.",
  patch_bom: "A byte order mark in the patch text was left out.",
  patch_final_newline: "The patch's last line had no newline.",
  format: "The Begin Patch format, or search and replace blocks, were converted.",
  headers: "Missing headers were inferred.",
  path_prefix: "Paths without the usual a/ and b/ prefixes were resolved.",
  absolute_path: "Absolute paths inside the repository were read from its root.",
  path_origin: "The paths were read from another folder than the repository's root.",
  counts: "Hunk counts were wrong, and were taken from the hunk's lines.",
  line_prefix: "Lines without a leading space or sign were read as part of the hunk.",
  located: "Hunks without a line number were placed at their one exact match.",
  moved: "Hunks with a wrong line number were placed at their one exact match.",
  ordered: "Hunks that match more than once were placed at the one match that keeps their order.",
  line_endings: "The file's own line endings were kept, and used for added lines.",
  bom: "The file's byte order mark was kept.",
  final_newline: "The file still ends without a newline, since no marker says otherwise.",
  repeated_file: "Several sections for one file were combined.",
  shown_twice: "A part that the patch shows twice was counted once.",
  unchanged_file: "A file that the patch leaves as it is was left out.",
} as const;

type RepairKind = keyof typeof REPAIRS;

export interface Repair {
  kind: RepairKind;
  message: string;
  count: number;
  /** The first few places. `count` has them all. */
  where: string[];
}

/** A problem before its caller adds the path. */
export type PathlessProblem = Omit<RawProblem, "path">;

const PLACES_SHOWN = 3;

/** What intake has to say about a patch: every problem, and the repairs grouped by kind. */
export class PatchReport {
  readonly problems: RawProblem[] = [];
  /** The subject of the first mail that has one. */
  subject: string | undefined;
  readonly #repairs = new Map<RepairKind, Repair>();

  get repairs(): Repair[] {
    return [...this.#repairs.values()];
  }

  refuse(problem: RawProblem): void {
    this.problems.push(problem);
  }

  /** Takes back one of the latest problems. False if it is not among them. */
  withdraw(problem: RawProblem): boolean {
    const at = this.problems.indexOf(problem, -MAX_PATCH_FILES);
    if (at >= 0) this.problems.splice(at, 1);
    return at >= 0;
  }

  repair(kind: RepairKind, place?: string): void {
    this.#add(kind, 1, place === undefined ? [] : [place.slice(-120)]);
  }

  absorb(other: PatchReport): void {
    for (const problem of other.problems) this.refuse(problem);
    for (const { kind, count, where } of other.repairs) this.#add(kind, count, where);
  }

  #add(kind: RepairKind, count: number, places: string[]): void {
    const repair = this.#repairs.get(kind) ?? { kind, message: REPAIRS[kind], count: 0, where: [] };
    repair.count += count;
    if (repair.where.length < PLACES_SHOWN) {
      repair.where = [...new Set([...repair.where, ...places])].slice(0, PLACES_SHOWN);
    }
    this.#repairs.set(kind, repair);
  }
}
