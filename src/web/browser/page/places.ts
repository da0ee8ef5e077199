import { useEffect, useState } from "preact/hooks";
import type { Place } from "../ui/place.tsx";
import { events } from "./client.ts";

/** Brings a place into view in the diff, whatever hides it. */
export function showPlace(place: Place): void {
  events.dispatchEvent(new CustomEvent("place", { detail: { ...place } }));
}

/** The place that was last asked for, and a function that forgets it. Each request is a new object. */
export function useSoughtPlace(): [Place | undefined, () => void] {
  const [place, setPlace] = useState<Place>();
  useEffect(() => {
    const seek = (event: Event): void => setPlace((event as CustomEvent<Place>).detail);
    events.addEventListener("place", seek);
    return () => events.removeEventListener("place", seek);
  }, []);
  return [place, () => setPlace(undefined)];
}
