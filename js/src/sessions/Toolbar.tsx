import type { ComponentChildren } from "preact";
import { formatCount, timeParts } from "../common/format";
import { Icon } from "../common/Icon";
import { useSettings } from "../common/settings";
import { useShellLabels } from "../shell/labels";
import type { Pair } from "./bars";
import { useLabels } from "./labels";
import type { Change, Frame, Grouping } from "./protocol";

interface Props {
  frame: Frame;
  search: ComponentChildren;
  onChange(change: Change): void;
}

export function Toolbar({ frame: { controls, groupings: known, totals }, search, onChange }: Props) {
  const labels = useLabels();
  const { tz } = useSettings();
  const { tab, group_by, folded, time_range } = controls;
  const groupings = group_by && !known.includes(group_by) ? [...known, group_by] : known;
  return (
    <div class="toolbar sessions-toolbar">
      <div class="toolbar-modes" role="tablist" aria-label={useShellLabels().mode}>
        {(["sessions", "findings"] as const).map((each) => (
          <button
            key={each}
            type="button"
            role="tab"
            class="toolbar-mode"
            aria-selected={each === tab}
            onClick={() => onChange({ tab: each })}
          >
            {labels[each]}
            {each === "findings" && totals.sums.findings > 0 && (
              <small>{formatCount(totals.sums.findings)}</small>
            )}
          </button>
        ))}
      </div>
      {search}
      {tab === "sessions" && groupings.length > 0 && (
        <select
          class="toolbar-select"
          aria-label={labels.groupBy}
          value={group_by ?? ""}
          onChange={(event) => onChange({ group_by: (event.currentTarget.value as Grouping) || null })}
        >
          <option value="">{labels.ungrouped}</option>
          {groupings.map((each) => (
            <option key={each} value={each}>
              {labels.by[each]}
            </option>
          ))}
        </select>
      )}
      {tab === "sessions" && group_by && (
        <button
          type="button"
          class="button"
          title={labels.foldAll}
          aria-label={labels.foldAll}
          aria-pressed={folded}
          onClick={() => onChange({ folded: !folded })}
        >
          <Icon name="fold" />
        </button>
      )}
      {time_range && (
        <button
          type="button"
          class="chip"
          title={labels.clearRange}
          onClick={() => onChange({ time_range: null })}
        >
          {rangeText(time_range, tz)}
          <Icon name="close" />
        </button>
      )}
    </div>
  );
}

/** Whole days need no clock, and one day needs no second date. */
export function rangeText([start, end]: Pair, tz: string): string {
  const [from, to] = [timeParts(start, tz), timeParts(end, tz)];
  const isOneDay = from.date === to.date;
  if (from.clock === "00:00:00" && to.clock === "23:59:59")
    return isOneDay ? from.date : `${from.date} – ${to.date}`;
  return `${from.date} ${from.clock.slice(0, 5)} – ${isOneDay ? "" : `${to.date} `}${to.clock.slice(0, 5)}`;
}
