/** A stretch of a text, by the positions of its characters. */
export interface Stretch {
  start: number;
  end: number;
}

/** How near its end a pane counts as being there, and the room that is kept above a marked stretch. */
const SLACK_PIXELS = 24;

/** A log is one text node that is only added to, so a selection in it outlives new output. False if it is another log. */
export function setText(pane: HTMLElement, text: string): boolean {
  const node = pane.firstChild;
  const hasGrown = node instanceof Text && text.startsWith(node.data);
  if (hasGrown) node.appendData(text.slice(node.length));
  else pane.replaceChildren(text);
  return hasGrown;
}

export function isAtEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean {
  return scrollHeight - scrollTop - clientHeight < SLACK_PIXELS;
}

function rangeOf(pane: HTMLElement, { start, end }: Stretch): Range {
  const range = new Range();
  const node = pane.firstChild as Text;
  range.setStart(node, Math.min(start, node.length));
  range.setEnd(node, Math.min(end, node.length));
  return range;
}

/** Scrolls the pane alone, and not the page round it. */
export function scrollToStretch(pane: HTMLElement, stretch: Stretch): void {
  const { top } = rangeOf(pane, stretch).getBoundingClientRect();
  pane.scrollTop += top - pane.getBoundingClientRect().top - 2 * SLACK_PIXELS;
}

/**
 * Colours stretches as `::highlight(name)` says, without changing the text's node. Returns a function that undoes it.
 */
export function paint(pane: HTMLElement, name: string, stretches: readonly Stretch[]): () => void {
  const highlight = CSS.highlights.get(name) ?? new Highlight();
  CSS.highlights.set(name, highlight);
  const ranges = stretches.map((stretch) => rangeOf(pane, stretch));
  for (const range of ranges) highlight.add(range);
  return () => ranges.forEach((range) => highlight.delete(range));
}
