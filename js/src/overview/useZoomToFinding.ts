import { createContext } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";
import type { FindingRow } from "../source/protocol";
import type { Viewport, Zoom } from "./viewport";
import { zoomShowing } from "./zoomShowing";

export const ChosenFinding = createContext<FindingRow | null>(null);

/** Brings each finding that is clicked into the Overview's sight. */
export function useZoomToFinding(view: Viewport, onZoom: (zoom: Zoom | null) => void): void {
  const finding = useContext(ChosenFinding);
  useLayoutEffect(() => {
    const zoom = finding?.range ? zoomShowing(view, finding.range) : undefined;
    if (zoom !== undefined) onZoom(zoom);
  }, [finding]);
}
