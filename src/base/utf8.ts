import { isUtf8 } from "node:buffer";

/** A well-formed UTF-8 sequence of several bytes, or else, captured, one byte that belongs to none. */
const SEQUENCE_OR_STRAY =
  /[\xC2-\xDF][\x80-\xBF]|(?:\xE0[\xA0-\xBF]|[\xE1-\xEC\xEE\xEF][\x80-\xBF]|\xED[\x80-\x9F])[\x80-\xBF]|(?:\xF0[\x90-\xBF]|[\xF1-\xF3][\x80-\xBF]|\xF4[\x80-\x8F])[\x80-\xBF]{2}|([\x80-\xFF])/g;

/**
 * A file or a diff as text to show. A byte that is not UTF-8 is spelt out, as `<E9>`, since decoding would
 * turn every such byte into the same U+FFFD and hide the difference between two lines.
 */
export function spellBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const spelt = bytes
    .toString("latin1")
    .replace(SEQUENCE_OR_STRAY, (sequence, stray?: string) =>
      stray ? `<${stray.charCodeAt(0).toString(16).toUpperCase()}>` : sequence,
    );
  return Buffer.from(spelt, "latin1").toString();
}
