import type { JSX } from "preact";
import { visible } from "../../../base/visible.ts";

/** Text from outside. A character that would hide or reorder text is spelt out and marked, so it cannot pass for its spelling. */
export function Text({ children: text }: { children: string }): JSX.Element {
  if (visible(text) === text) return <>{text}</>;
  const parts = text.split(/([\p{C}\p{Zl}\p{Zp}])/u);
  return (
    <>{parts.map((part) => (visible(part) === part ? part : <span class="control">{visible(part)}</span>))}</>
  );
}

/** Text with paths in it, which wraps after a slash before it wraps inside a name. */
export function PathText({ children: text }: { children: string }): JSX.Element {
  return (
    <>
      {text.split(/(?<=\/)/).map((part) => (
        <>
          <Text>{part}</Text>
          <wbr />
        </>
      ))}
    </>
  );
}

/** One of Patchgate's own sentences, in which backticks mark code. */
export function Prose({ children: text }: { children: string }): JSX.Element {
  return (
    <>
      {visible(text)
        .split(/`([^`]+)`/)
        .map((part, index) => (index % 2 ? <code>{part}</code> : part))}
    </>
  );
}

/** A program's output. Its CRLF is a line's end, and every other control character is spelt out. */
export function outputText(text: string): string {
  return visible(text.replaceAll("\r\n", "\n").trimEnd());
}
