import { useBranchLabels } from "../common/branchLabels";
import { ABOUT, formatCount, formatDuration, formatExactDuration, formatTime } from "../common/format";
import { KindTag } from "../common/KindTag";
import { useCommonLabels } from "../common/labels";
import { at } from "../common/lists";
import { StatusMark } from "../common/StatusMark";
import { useSettings } from "../common/settings";
import { type Fact, Facts } from "./Facts";
import { useLabels } from "./labels";
import { LANES } from "./marks";
import { StepFacts } from "./StepFacts";
import type { Bar, Bin, Gap, Shape } from "./shapes";

interface Props {
  shape: Shape;
  untimed: boolean;
  /** The pointer, in pixels of the plot. */
  x: number;
}

export function Tooltip({ shape, untimed, x }: Props) {
  return (
    <div class="floating overview-tooltip" role="tooltip" style={{ "--x": `${x}px` }}>
      {shape.type === "bar" && <BarFacts bar={shape} />}
      {shape.type === "bin" && <BinFacts bin={shape} untimed={untimed} />}
      {shape.type === "step" && <StepFacts step={shape} />}
      {shape.type === "gap" && <GapFacts gap={shape} />}
    </div>
  );
}

export function BarFacts({ bar: { marks, index } }: { bar: Pick<Bar, "marks" | "index"> }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const { tz } = useSettings();
  const branches = useBranchLabels();
  const { strip } = marks;
  const sign = marks.estimated.has(index) ? ABOUT : "";
  const start = at(strip.start, index);
  const end = at(strip.end, index);
  const ttft = at(strip.ttft, index);
  const turn = at(strip.turn, index);
  const elapsed = start === null || end === null ? null : end - start;
  const backwards = elapsed !== null && elapsed < 0;
  const total = backwards ? null : elapsed;
  const time = (ms: number | null) => (ms === null ? common.notRecorded : formatTime(ms, tz));
  const length = (ms: number | null) => (ms === null ? common.notRecorded : sign + formatExactDuration(ms));

  const facts: Fact[] = [
    [labels.start, time(start)],
    [labels.end, time(end)],
    [labels.total, length(total)],
  ];
  if (strip.kind[index] === "assistant" || ttft !== null) {
    facts.push([labels.ttft, length(ttft)]);
    facts.push([labels.decoding, length(ttft === null || total === null ? null : total - ttft)]);
  }
  return (
    <>
      <div class="overview-tooltip-head">
        <KindTag kind={at(strip.kind, index)} />
        <b class="mono">{strip.name[index]}</b>
        <StatusMark status={at(strip.status, index)} />
        {turn !== null && <span class="muted">{common.turn(turn)}</span>}
      </div>
      <Facts facts={facts} />
      {backwards && <p>{labels.backwards}</p>}
      {marks.estimated.has(index) && <p>{labels.estimated}</p>}
      {marks.abandoned.has(index) && <p>{branches.leftBehind}</p>}
      {marks.inherited.has(index) && <p>{labels.inherited}</p>}
    </>
  );
}

function BinFacts({ bin, untimed }: { bin: Bin; untimed: boolean }) {
  const labels = useLabels();
  const span = useSpan(bin);
  const branches = useBranchLabels();
  const counts = [
    [labels.failed, bin.failures],
    [branches.abandoned, bin.abandoned],
    [labels.estimate, bin.estimated],
  ] as const;
  const facts = counts.flatMap(([label, count]): Fact[] => (count > 0 ? [[label, formatCount(count)]] : []));
  return (
    <>
      <div class="overview-tooltip-head">
        <b>{labels.records(bin.count)}</b>
        <span class="muted">{labels.lane[at(LANES, bin.lane)]}</span>
      </div>
      <Facts facts={untimed ? facts : [...span, ...facts]} />
      <p>{labels.zoomIn}</p>
    </>
  );
}

function GapFacts({ gap }: { gap: Gap }) {
  const labels = useLabels();
  return (
    <>
      <div class="overview-tooltip-head">
        <b>{`${gap.isBusy ? labels.shortened : labels.idle} · ${formatDuration(gap.times[1] - gap.times[0])}`}</b>
      </div>
      <Facts facts={useSpan(gap)} />
      <p>{gap.isBusy ? labels.foldedCall : labels.folded}</p>
    </>
  );
}

function useSpan({ times: [from, to] }: Bin | Gap): Fact[] {
  const labels = useLabels();
  const { tz } = useSettings();
  return [
    [labels.start, formatTime(from, tz)],
    [labels.end, formatTime(to, tz)],
  ];
}
