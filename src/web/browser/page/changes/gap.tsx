import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { plural } from "../../../../base/text.ts";
import { contextLines, splitGap, type Gap, type FileSpan } from "../../diff/gaps.ts";
import { Rows, type RowsProps } from "../../diff/rows.tsx";
import { Icon, type IconName } from "../../ui/icon.tsx";

const STEP_LINES = 20;

interface GapProps {
  gap: Gap;
  /** The file's lines, once they have been read. */
  texts?: string[];
  revealed: FileSpan[];
  onReveal: (span: FileSpan) => void;
  rows: Omit<RowsProps, "lines">;
}

/** The unchanged lines between two hunks: those that were asked for, and buttons for the rest. */
export function GapRows({ gap, texts, revealed, onReveal, rows }: GapProps): JSX.Element {
  return (
    <>
      {splitGap(gap, texts ? revealed : []).map(({ from, to, shown }) =>
        shown && texts ? (
          <FileContext key={from} texts={texts} span={{ ...gap, from, to }} rows={rows} />
        ) : (
          <Expander span={{ from, to }} isLast={to === (texts?.length ?? Infinity)} onReveal={onReveal} />
        ),
      )}
    </>
  );
}

interface ContextProps extends Pick<GapProps, "rows"> {
  texts: string[];
  span: Gap;
}

export function FileContext({ texts, span, rows }: ContextProps): JSX.Element {
  const lines = useMemo(() => contextLines(texts, span), [texts, span.from, span.to]);
  return <Rows {...rows} lines={lines} />;
}

interface ExpanderProps extends Pick<GapProps, "onReveal"> {
  span: FileSpan;
  /** It reaches the end of the file. */
  isLast: boolean;
}

function Expander({ span: { from, to }, isLast, onReveal }: ExpanderProps): JSX.Element {
  const count = to - from + 1;
  const button = (icon: IconName, label: string, span: FileSpan): JSX.Element => (
    <button key={icon} type="button" onClick={() => onReveal(span)}>
      <Icon name={icon} /> {label}
    </button>
  );
  const isLong = count > STEP_LINES;
  return (
    <p class="expander">
      {isLong && from > 1 && button("down", `${STEP_LINES} below`, { from, to: from + STEP_LINES - 1 })}
      {isLong && !isLast && button("up", `${STEP_LINES} above`, { from: to - STEP_LINES + 1, to })}
      {button("unfold", to === Infinity ? "To the end" : `Show ${plural(count, "line")}`, { from, to })}
    </p>
  );
}
