import type { ModeProps } from "../common/modes";
import type { DataSource } from "../source/source";

/** A view's place, which outlasts a reload of the page unless the view was told to scroll meanwhile. */
export function keptPlace(name: string, source: DataSource, signal: AbortSignal): ModeProps["place"] {
  const place: ModeProps["place"] = { current: null };
  const serial = () => source.current.frame.reveal?.serial;
  try {
    const kept = JSON.parse(sessionStorage.getItem(name) ?? "null");
    sessionStorage.removeItem(name);
    if (kept && kept.serial === serial()) place.current = kept.key;
    const keep = () => sessionStorage.setItem(name, JSON.stringify({ serial: serial(), key: place.current }));
    addEventListener("pagehide", keep, { signal });
  } catch {
    // A sandbox may forbid storage, and the view works without.
  }
  return place;
}
