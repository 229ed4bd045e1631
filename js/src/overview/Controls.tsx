import { useId } from "preact/hooks";
import { useBranchLabels } from "../common/branchLabels";
import { formatDuration } from "../common/format";
import { Icon } from "../common/Icon";
import { useSettings } from "../common/settings";
import type { Range } from "../source/protocol";
import { useLabels } from "./labels";
import type { Marks } from "./marks";
import { ordinalReading, rangeReading } from "./readings";
import { SCALE_MODES, type ScaleMode } from "./scale";
import { sizesOf } from "./sizes";

interface LegendProps {
  marks: Marks[];
  hasFolds: boolean;
  showsContext: boolean;
  /** Without lane names beside the tracks, the legend gives them. */
  namesLanes: boolean;
  children?: preact.ComponentChildren;
}

interface Props extends LegendProps {
  mode: ScaleMode;
  untimed: boolean;
  hasPrompts: boolean;
  zoomed: boolean;
  range: Range | null;
  onMode(mode: ScaleMode): void;
  onContext(shown: boolean): void;
  onResetZoom(): void;
  onClearRange(): void;
}

export function Controls(props: Props) {
  const { mode, untimed, zoomed, range } = props;
  const labels = useLabels();

  return (
    <div class="overview-controls">
      <fieldset class="overview-modes" aria-label={labels.scale}>
        {SCALE_MODES.map((option) => (
          <button
            key={option}
            type="button"
            class="overview-mode"
            title={labels.modeHint[option]}
            aria-pressed={option === mode}
            disabled={untimed && option !== "equal"}
            onClick={() => props.onMode(option)}
          >
            {labels.mode[option]}
          </button>
        ))}
      </fieldset>
      {props.hasPrompts && (
        <button
          type="button"
          class="button overview-context"
          title={labels.contextHint}
          aria-label={labels.contextSize}
          aria-pressed={props.showsContext}
          onClick={() => props.onContext(!props.showsContext)}
        >
          <Icon name="steps" />
          <span>{labels.contextSize}</span>
        </button>
      )}
      <Legend {...props}>{!range && !zoomed && <span class="overview-hint">{labels.hint}</span>}</Legend>
      {zoomed && (
        <button type="button" class="link overview-reset" onClick={props.onResetZoom}>
          {labels.resetZoom}
        </button>
      )}
      {range && <RangeChip range={range} untimed={untimed} onClear={props.onClearRange} />}
    </div>
  );
}

export function Legend({ marks, hasFolds, showsContext, namesLanes, children }: LegendProps) {
  const labels = useLabels();
  const branches = useBranchLabels();
  const hasTtft = marks.some((each) => each.hasTtft);
  const hasCache = showsContext && marks.some((each) => sizesOf(each).hasCache);
  const legend = [
    hasCache && ["cached", labels.cached],
    hasCache && ["fresh", labels.fresh],
    showsContext && marks.some((each) => sizesOf(each).lacksCache) && ["unsplit", labels.unsplit],
    namesLanes && ["input", labels.lane.input],
    hasTtft && ["wait", labels.ttft],
    ["model", hasTtft ? labels.decoding : labels.lane.model],
    namesLanes && ["tools", labels.lane.tools],
    ["failure", labels.failed],
    marks.some(({ estimated }) => estimated.size > 0) && ["estimate", labels.estimate],
    marks.some(({ abandoned }) => abandoned.size > 0) && ["abandoned", branches.abandoned],
    hasFolds && ["idle", labels.idle],
  ].filter((entry) => entry !== false);
  return (
    <div class="overview-legend">
      {legend.map(([paint, label]) => (
        <span key={paint} data-paint={paint}>
          {label}
        </span>
      ))}
      {children}
    </div>
  );
}

function RangeChip({ range, untimed, onClear }: { range: Range; untimed: boolean; onClear(): void }) {
  const labels = useLabels();
  const { tz } = useSettings();
  const ends = untimed ? range.map(ordinalReading).join(" – ") : rangeReading(range, tz);
  const length = untimed ? labels.records(range[1] - range[0] + 1) : formatDuration(range[1] - range[0]);
  const readingId = useId();
  return (
    <div class="chip overview-range">
      <span id={readingId}>
        <span class="overview-range-ends">{ends} </span>
        <b>{length}</b>
      </span>
      <button type="button" aria-label={labels.clearRange} aria-describedby={readingId} onClick={onClear}>
        <Icon name="close" />
      </button>
    </div>
  );
}
