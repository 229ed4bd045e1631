import type { ComponentProps } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useBranchLabels } from "../common/branchLabels";
import { formatDuration } from "../common/format";
import { Icon } from "../common/Icon";
import { useSettings } from "../common/settings";
import { useBoard } from "../notes/context";
import { useNoteLabels } from "../notes/labels";
import type { Range } from "../source/protocol";
import { useLabels } from "./labels";
import type { Marks } from "./marks";
import { ordinalReading, rangeReading } from "./readings";
import { SCALE_MODES, type ScaleMode } from "./scale";
import type { Gap } from "./shapes";

interface LegendProps {
  marks: Marks[];
  gaps: Gap[];
  /** Without lane names beside the tracks, the legend gives them. */
  namesLanes: boolean;
  children?: preact.ComponentChildren;
}

interface Props extends LegendProps {
  mode: ScaleMode;
  untimed: boolean;
  hasPrompts: boolean;
  showsContext: boolean;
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
      <span class="overview-keys" aria-hidden="true">
        {range ? labels.rangeKeys : labels.keys}
      </span>
      {zoomed && (
        <PassingButton class="link overview-reset" onClick={props.onResetZoom}>
          {labels.resetZoom}
        </PassingButton>
      )}
      {range && <RangeChip range={range} untimed={untimed} onClear={props.onClearRange} />}
    </div>
  );
}

export function Legend({ marks, gaps, namesLanes, children }: LegendProps) {
  const labels = useLabels();
  const branches = useBranchLabels();
  const { notes } = useBoard();
  const { annotated } = useNoteLabels();
  const hasTtft = marks.some((each) => each.hasTtft);
  const legend = [
    namesLanes && ["input", labels.lane.input],
    hasTtft && ["wait", labels.ttft],
    ["model", hasTtft ? labels.decoding : labels.lane.model],
    namesLanes && ["tools", labels.lane.tools],
    ["failure", labels.failed],
    marks.some(({ estimated }) => estimated.size > 0) && ["estimate", labels.estimate],
    marks.some(({ abandoned }) => abandoned.size > 0) && ["abandoned", branches.abandoned],
    notes.some(({ marks }) => marks.length > 0) && ["note", annotated],
    gaps.some(({ isBusy }) => !isBusy) && ["idle", labels.idle],
    gaps.some(({ isBusy }) => isBusy) && ["shortened", labels.shortened],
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

/** Puts a range in words: its ends, and its length. */
export function useRangeWords(untimed: boolean): (range: Range) => [string, string] {
  const labels = useLabels();
  const { tz } = useSettings();
  return (range) =>
    untimed
      ? [range.map(ordinalReading).join(" – "), labels.records(range[1] - range[0] + 1)]
      : [rangeReading(range, tz), formatDuration(range[1] - range[0])];
}

function RangeChip({ range, untimed, onClear }: { range: Range; untimed: boolean; onClear(): void }) {
  const labels = useLabels();
  const [ends, length] = useRangeWords(untimed)(range);
  const readingId = useId();
  return (
    <div class="chip overview-range">
      <span id={readingId}>
        <span class="overview-range-ends">{ends} </span>
        <b>{length}</b>
      </span>
      <PassingButton aria-label={labels.clearRange} aria-describedby={readingId} onClick={onClear}>
        <Icon name="close" />
      </PassingButton>
    </div>
  );
}

/** A button that comes and goes, whoever makes it go. The plot takes the focus that it had. */
export function PassingButton(props: ComponentProps<"button">) {
  const element = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const button = element.current;
    return () => {
      const plot = button?.closest(".overview")?.querySelector<HTMLElement>(".overview-plot");
      if (button?.matches(":focus")) plot?.focus({ preventScroll: true });
    };
  }, []);
  return <button {...props} ref={element} type="button" />;
}
