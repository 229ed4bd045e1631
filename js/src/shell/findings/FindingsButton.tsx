import { formatCount } from "../../common/format";
import { Icon } from "../../common/Icon";
import type { Published } from "../../source/source";
import { useFindingLabels } from "./labels";
import type { Panel } from "./usePanel";

export function FindingsButton({ panel, published }: { panel: Panel; published: Published }) {
  const { frame, findings } = published;
  const labels = useFindingLabels();
  const count = findings?.error === null ? findings.count : null;
  const isComing = findings === null && frame.history.whole;
  return (
    <button
      ref={panel.opener}
      type="button"
      class="button findings-button"
      title={labels.findings}
      aria-expanded={panel.isOpen}
      data-marked={panel.isOpen || undefined}
      onClick={() => panel.setOpen(!panel.isOpen)}
    >
      <Icon name="flag" />
      <span class="toolbar-label">{labels.findings}</span>
      {/* It is there before the count, so that the toolbar stays still when that arrives. */}
      <span class="findings-count" data-some={Boolean(count) || undefined}>
        {count !== null ? formatCount(count) : isComing ? "…" : "?"}
      </span>
    </button>
  );
}
