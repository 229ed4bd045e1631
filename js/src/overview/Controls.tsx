import { useId } from "preact/hooks";
import { useBranchLabels } from "../common/branchLabels";
import { formatDuration } from "../common/format";
import { Icon } from "../common/Icon";
import { useSettings } from "../common/settings";
import type { Range } from "../source/protocol";
import { useLabels } from "./labels";
import { ordinalReading, rangeReading } from "./readings";
import { SCALE_MODES, type ScaleMode } from "./scale";

interface Props {
  mode: ScaleMode;
  untimed: boolean;
  hasTtft: boolean;
  hasEstimates: boolean;
  hasAbandoned: boolean;
  hasFolds: boolean;
  hasPrompts: boolean;
  showsContext: boolean;
  hasCache: boolean;
  lacksCache: boolean;
  /** Without lane names beside the tracks, the legend gives them. */
  namesLanes: boolean;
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
  const branches = useBranchLabels();
  const legend = [
    props.hasCache && ["cached", labels.cached],
    props.hasCache && ["fresh", labels.fresh],
    props.lacksCache && ["unsplit", labels.unsplit],
    props.namesLanes && ["input", labels.lane.input],
    props.hasTtft && ["wait", labels.ttft],
    ["model", props.hasTtft ? labels.decoding : labels.lane.model],
    props.namesLanes && ["tools", labels.lane.tools],
    ["failure", labels.failed],
    props.hasEstimates && ["estimate", labels.estimate],
    props.hasAbandoned && ["abandoned", branches.abandoned],
    props.hasFolds && ["idle", labels.idle],
  ].filter((entry) => entry !== false);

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
      <div class="overview-legend">
        {legend.map(([paint, label]) => (
          <span key={paint} data-paint={paint}>
            {label}
          </span>
        ))}
        {!range && !zoomed && <span class="overview-hint">{labels.hint}</span>}
      </div>
      {zoomed && (
        <button type="button" class="link overview-reset" onClick={props.onResetZoom}>
          {labels.resetZoom}
        </button>
      )}
      {range && <RangeChip range={range} untimed={untimed} onClear={props.onClearRange} />}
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
