import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Numbered } from "../../diff/file.tsx";
import { splitFileLines } from "../../diff/gaps.ts";
import { highlightHunk } from "../../diff/syntax.ts";
import { namePlace, type Place } from "../../ui/place.tsx";
import { useRead } from "../client.ts";
import { CloseFooter, Dialog } from "../dialog.tsx";
import { RefusalNotice } from "../refusal.tsx";
import { FileContext } from "./gap.tsx";

const AROUND_LINES = 10;

/** A place in a file that the proposal does not change, such as the line of a test that it breaks. */
export function Peek({ id, place, onClose }: { id: string; place: Place; onClose: () => void }): JSX.Element {
  const { path, line = 1, end_line = line } = place;
  const { data, error } = useRead("file", `${id}:${path}`);
  const texts = useMemo(() => data && splitFileLines(data.text, true), [data]);
  const span = { from: Math.max(line - AROUND_LINES, 1), to: end_line + AROUND_LINES, shift: 0 };
  return (
    <Dialog title={namePlace(place)} wide onClose={onClose}>
      <p class="muted">This proposal does not change the file.</p>
      {error && <RefusalNotice error={error} />}
      {texts && (
        <div class="peek">
          <Numbered lastLine={span.to}>
            <FileContext
              texts={texts}
              span={span}
              rows={{
                layout: "unified",
                eager: true,
                highlight: (lines) => highlightHunk(path, lines),
                isMarked: ({ after = 0 }) => place.line !== undefined && after >= line && after <= end_line,
              }}
            />
          </Numbered>
        </div>
      )}
      <CloseFooter onClose={onClose} />
    </Dialog>
  );
}
