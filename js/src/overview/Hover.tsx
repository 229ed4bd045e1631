import { useEffect, useState } from "preact/hooks";
import { clamp } from "../common/lists";
import { useSettings } from "../common/settings";
import { clockReading, ordinalReading } from "./readings";
import type { Shape } from "./shapes";
import { Tooltip } from "./Tooltip";
import { firstTime } from "./ticks";
import type { Viewport } from "./viewport";

const TOOLTIP_DELAY_MS = 500;

interface Props {
  view: Viewport;
  untimed: boolean;
  /** The pointer, in pixels of the plot. */
  x: number;
  shape: Shape | null;
}

/** The time cursor, and after a pause the tooltip of what is under it. */
export function Hover({ view, untimed, x, shape }: Props) {
  const { tz } = useSettings();
  const identity = shape && identify(shape);
  const [dwelt, setDwelt] = useState<string | null>(null);
  useEffect(() => {
    setDwelt(null);
    const timer = setTimeout(() => setDwelt(identity), TOOLTIP_DELAY_MS);
    return () => clearTimeout(timer);
  }, [identity]);

  const time = view.scale.timeAt(clamp(view.positionAt(x), 0, view.scale.length));
  return (
    <>
      <div class="overview-cursor" data-flipped={x > view.width - 150} style={{ "--x": `${x}px` }}>
        <span>{untimed ? ordinalReading(time) : clockReading(time, tz, firstTime(view))}</span>
      </div>
      {shape && dwelt === identity && <Tooltip shape={shape} untimed={untimed} x={x} />}
    </>
  );
}

/** Stays the same when new data redraws the scene. */
function identify(shape: Shape): string {
  return shape.type === "bar" ? `${shape.marks.strip.id}:${shape.index}` : `${shape.type}:${shape.y}`;
}
