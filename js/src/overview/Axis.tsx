import { useMemo } from "preact/hooks";
import { timeParts } from "../common/format";
import { useSettings } from "../common/settings";
import { useLabels } from "./labels";
import { axisTicks, firstTime } from "./ticks";
import type { Viewport } from "./viewport";

/** The pinned date and zone, and the ticks. */
export function Axis({ view, untimed }: { view: Viewport; untimed: boolean }) {
  const labels = useLabels();
  const { tz } = useSettings();
  const ticks = useMemo(() => axisTicks(view, tz, untimed), [view, tz, untimed]);
  const { date, zone } = useMemo(() => timeParts(firstTime(view), tz), [view, tz]);
  return (
    <>
      <div class="overview-date" title={untimed ? undefined : tz}>
        <span>{untimed ? labels.noTimes : date}</span>
        {!untimed && <span>{zone}</span>}
      </div>
      <div class="overview-ticks">
        {ticks.map(({ x, label }, i) => (
          <span key={i} style={{ left: `${Math.round(x)}px` }}>
            {label}
          </span>
        ))}
      </div>
    </>
  );
}
