import { clip } from "../../base/text.ts";
import { visible } from "../../base/visible.ts";
import { redact } from "../../base/secrets/scan.ts";

/** Someone else's text as it may be kept: redacted before it is cut, and with nothing in it that a display obeys. */
export async function safeExcerpt(text: string, length: number): Promise<string> {
  const safe = visible((await redact(text)).replaceAll("\r\n", "\n")).trim();
  return clip(safe, length);
}
