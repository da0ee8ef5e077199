import type { JSX } from "preact";
import { Text } from "./text.tsx";

/** A file, or lines of it. They are counted in the proposal's version or, on the old side, in the base's. */
export interface Place {
  path: string;
  line?: number;
  end_line?: number;
  side?: "old";
}

export function namePlace({ path, line, end_line = line, side }: Place): string {
  if (line === undefined) return path;
  return `${path}:${line}${end_line === line ? "" : `–${end_line}`}${side === "old" ? " (removed)" : ""}`;
}

export function PlaceLink({ place, onShow }: { place: Place; onShow?: (place: Place) => void }): JSX.Element {
  const name = <Text>{namePlace(place)}</Text>;
  if (!onShow) return <code class="muted">{name}</code>;
  return (
    <button type="button" class="link place" onClick={() => onShow(place)}>
      {name}
    </button>
  );
}
