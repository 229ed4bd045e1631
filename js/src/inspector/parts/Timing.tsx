import { ABOUT, formatDuration, formatExactDuration, formatTime, timeParts } from "../../common/format";
import { useSettings } from "../../common/settings";
import type { Detail, RequestFacts } from "../../source/protocol";
import { useLabels } from "../labels";
import { Fact, ifRecorded } from "./Facts";
import { durationOf, type Interval } from "./figures";

/** What goes before any of an entity's durations. */
export function signOf({ timing }: Pick<Detail, "timing">): string {
  return timing === "estimated" ? ABOUT : "";
}

export function DurationFigure({ detail }: { detail: Detail }) {
  const labels = useLabels();
  return (
    <Fact
      name={labels.duration}
      value={ifRecorded(durationOf(detail), (ms) => signOf(detail) + formatDuration(ms))}
      note={detail.timing === "estimated" ? labels.estimated : null}
    />
  );
}

export function StartFigure({ detail }: { detail: Detail }) {
  const { tz } = useSettings();
  const start = ifRecorded(detail.start, (ms) => {
    const { clock, zone } = timeParts(ms, tz);
    return `${clock} ${zone}`;
  });
  return <Fact name={useLabels().started} value={start} />;
}

/** Exact start, end and duration, for a list of `Facts`. */
export function IntervalFacts({ interval, sign = "" }: { interval: Interval; sign?: string }) {
  const labels = useLabels();
  const { tz } = useSettings();
  return (
    <>
      <Fact name={labels.started} value={ifRecorded(interval.start, (ms) => formatTime(ms, tz))} />
      <Fact name={labels.ended} value={ifRecorded(interval.end, (ms) => formatTime(ms, tz))} />
      <Fact
        name={labels.duration}
        value={ifRecorded(durationOf(interval), (ms) => sign + formatExactDuration(ms))}
      />
    </>
  );
}

export function EstimateNotice({ detail }: { detail: Detail }) {
  const labels = useLabels();
  return detail.timing === "estimated" ? <p class="inspector-notice">{labels.timesEstimated}</p> : null;
}

/** TTFT and decoding in true proportion, where both are known. */
export function PhaseBar({ request: { ttft_ms, decode_ms } }: { request: RequestFacts }) {
  const labels = useLabels();
  if (ttft_ms === null || decode_ms === null) return null;
  return (
    <div class="inspector-phases">
      <div class="inspector-bar">
        <span data-phase="wait" style={{ flexGrow: ttft_ms }} />
        <span data-phase="decode" style={{ flexGrow: decode_ms }} />
      </div>
      <span>
        <i data-phase="wait" /> {labels.ttft} <span class="mono">{formatDuration(ttft_ms)}</span>
      </span>
      <span>
        <i data-phase="decode" /> {labels.decoding} <span class="mono">{formatDuration(decode_ms)}</span>
      </span>
    </div>
  );
}
