import { STACK, stacked, useSourceLabels } from "../common/sources";
import { useLabels } from "./labels";
import type { Step } from "./shapes";

/** The sources in the context lanes, as far as they are in view. */
export function SourceLegend({ steps, whole }: { steps: Step[]; whole: boolean }) {
  const labels = useLabels();
  const { name, orUnloaded } = useSourceLabels();
  const shown = new Set(steps.flatMap(({ parts }) => stacked(parts ?? []).map(([source]) => source)));
  return (
    <div class="overview-sources">
      {STACK.filter((source) => shown.has(source)).map((source) => (
        <span key={source} data-source={source}>
          {source === "unattributed" && !whole ? orUnloaded : name[source]}
        </span>
      ))}
      {steps.some(({ isMiss }) => isMiss) && <span data-paint="miss">{labels.miss}</span>}
      {shown.size === 0 && steps.length > 0 && <span>{labels.splitting}</span>}
    </div>
  );
}
