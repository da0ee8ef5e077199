import { PatchgateError, toErrorBody } from "../base/errors.ts";
import { IMAGES, type Image } from "../base/images.ts";
import { operationStep } from "../base/next-step.ts";
import { jsonLength } from "../base/page.ts";
import { clip } from "../base/text.ts";
import { openCommitFiles } from "./commit-files.ts";
import { fitImage } from "./images.ts";
import { roomLeft } from "./limits.ts";
import { readablePath } from "./paths.ts";
import { loadFile, pageOfExcerpt, type FileRequest, type LoadedFile } from "./read-file.ts";
import type { WorkTreeDifference, ReadResult, UnreadFile } from "./results.ts";
import { differencesFromHead, headingOf, type ReadSource } from "./source.ts";
import { REDACTION_NOTE } from "./text.ts";

const MAX_FILES = 30;

/** All the images of one read, as base64. Claude Desktop refuses a result of over 1 MB. */
const MAX_IMAGE_CHARS = 900_000;
/** What a page's own fields take, beside its text. */
const PAGE_FIELD_CHARS = 250;
const LEAST_TEXT_CHARS = 40;

/** Reads each file or fails it by itself. The texts share the result: short ones come whole, long ones are cut alike. */
export async function readFiles(
  source: ReadSource,
  requests: readonly FileRequest[],
  room: number,
): Promise<ReadResult> {
  if (requests.length === 0 || requests.length > MAX_FILES) {
    throw new PatchgateError(
      requests.length === 0 ? "INVALID_ARGUMENT" : "LIMIT_EXCEEDED",
      `One read takes 1 to ${MAX_FILES} files, and this one names ${requests.length}.`,
      "Name whole files in paths, or ranges of lines in files.",
    );
  }
  const { outcomes, paths } = await loadAll(source, requests, room);
  const differences = await differencesFromHead(source, paths);
  pointToWorkTree(outcomes, differences ?? []);
  const loaded = outcomes.filter((outcome) => "facts" in outcome);
  const images = await takeImages(loaded);
  const heading = headingOf(source, differences, room);
  const share = shareOfRoom(roomLeft(room, [heading, REDACTION_NOTE]), outcomes);
  const files = outcomes.map((outcome) =>
    "facts" in outcome
      ? { ...outcome.facts, ...(outcome.excerpt && pageOfExcerpt(outcome.excerpt, share)) }
      : outcome,
  );
  const isRedacted = files.some((file) => "redacted_lines" in file && file.redacted_lines);
  return { ...heading, redacted: isRedacted ? REDACTION_NOTE : undefined, files, [IMAGES]: images };
}

type Outcome = LoadedFile | UnreadFile;

async function loadAll(
  source: ReadSource,
  requests: readonly FileRequest[],
  room: number,
): Promise<{ outcomes: Outcome[]; paths: string[] }> {
  using committed =
    source.kind === "work_tree" ? openCommitFiles(source.store, source.commit, source.signal) : undefined;
  const outcomes: Outcome[] = [];
  const paths: string[] = [];
  for (const request of requests) {
    source.signal.throwIfAborted();
    let path = clip(request.path, 200);
    try {
      path = readablePath(source, request.path);
      paths.push(path);
      outcomes.push(await loadFile(source, { ...request, path }, room, committed));
    } catch (error) {
      if (!(error instanceof PatchgateError)) throw error;
      outcomes.push({ path, error: toErrorBody(error) });
    }
  }
  return { outcomes, paths };
}

function pointToWorkTree(outcomes: readonly Outcome[], differences: readonly WorkTreeDifference[]): void {
  const uncommitted = differences.filter(({ state }) => state === "untracked" || state === "added");
  for (const outcome of outcomes) {
    if ("error" in outcome && uncommitted.some(({ path }) => path === outcome.path)) {
      outcome.error.hint = "It is not committed yet.";
      outcome.error.next = [
        operationStep("read_files", { paths: [outcome.path], at: "work_tree" }, "read it"),
      ];
    }
  }
}

/** The images share the room: small ones come whole, and large ones are scaled down alike. */
async function takeImages(files: readonly LoadedFile[]): Promise<Image[]> {
  const wanted = files.flatMap(({ facts, image }) => (image ? [{ facts, image }] : []));
  const fitted = new Map<object, Awaited<ReturnType<typeof fitImage>>>();
  let room = MAX_IMAGE_CHARS;
  for (const each of wanted.toSorted((a, b) => a.image.length - b.image.length)) {
    fitted.set(each, await fitImage(each.image, room / (wanted.length - fitted.size)));
    room -= fitted.get(each)?.data.length ?? 0;
  }
  const images: Image[] = [];
  for (const each of wanted) {
    const { mimeType, data, scaledTo } = fitted.get(each) ?? {};
    each.facts.note =
      mimeType && data
        ? `Attached as image ${images.push({ mimeType, data })}${scaledTo ? `, scaled down to ${scaledTo}` : ""}.`
        : wanted.length > 1
          ? "This result has no room for it. Read it by itself."
          : "It is too large to send. Only a PNG or JPEG of up to 40 megapixels is scaled down.";
  }
  return images;
}

/** The most that any one text may take so that all of them fit. */
function shareOfRoom(total: number, outcomes: readonly Outcome[]): number {
  const frame = outcomes.map((outcome) => ("facts" in outcome ? outcome.facts : outcome));
  const sizes = outcomes
    .flatMap((outcome) => ("facts" in outcome && outcome.excerpt ? [jsonLength(outcome.excerpt.text)] : []))
    .toSorted((a, b) => a - b);
  let room = total - jsonLength(frame) - sizes.length * PAGE_FIELD_CHARS;
  if (room < sizes.length * LEAST_TEXT_CHARS) {
    throw new PatchgateError(
      "LIMIT_EXCEEDED",
      "These paths alone fill the result.",
      "Read fewer files at a time.",
    );
  }
  for (const [index, size] of sizes.entries()) {
    const share = Math.floor(room / (sizes.length - index));
    if (size > share) return share;
    room -= size;
  }
  return sizes.at(-1) ?? 0;
}
