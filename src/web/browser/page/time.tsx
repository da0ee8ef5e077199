import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

const FORMAT = new Intl.RelativeTimeFormat("en", { style: "narrow" });

export function Ago({ at }: { at: number | string }): JSX.Element {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = window.setInterval(() => setNow(Date.now()), 30_000);
    return () => window.clearInterval(timer);
  }, []);
  const date = new Date(at);
  const age = now - date.getTime();
  const unit = UNITS.find(([, size]) => age >= size);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {unit ? FORMAT.format(-Math.floor(age / unit[1]), unit[0]) : "just now"}
    </time>
  );
}
