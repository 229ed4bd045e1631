import { useCommonLabels } from "../common/labels";
import type { Point } from "../source/protocol";
import { useLedgerLabels } from "./labels";

interface Props {
  points: Point[];
  more: number;
  selected: string | null;
  onSelect(key: string): void;
}

/** Requests, as points on the rail. Their shape tells how they went. */
export function Points({ points, more, selected, onSelect }: Props) {
  const common = useCommonLabels();
  const labels = useLedgerLabels();
  if (!points.length) return null;
  return (
    <span class="ledger-points">
      {points.map((point) => {
        const name = [
          common.request(point.number),
          point.purpose === "compaction" && common.kind.compaction,
          point.status !== "ok" && common.status[point.status],
          point.attempts > 1 && labels.attempts(point.attempts),
        ]
          .filter(Boolean)
          .join(", ");
        return (
          <button
            key={point.key}
            type="button"
            class="ledger-point"
            tabIndex={-1}
            title={name}
            aria-label={name}
            aria-pressed={point.key === selected}
            data-request={point.key}
            data-status={point.status}
            data-purpose={point.purpose}
            data-retried={point.attempts > 1 || undefined}
            onClick={(event) => {
              event.stopPropagation();
              onSelect(point.key);
            }}
          />
        );
      })}
      {more > 0 && (
        <span class="ledger-more" title={labels.morePoints(more)}>
          +{more}
        </span>
      )}
    </span>
  );
}
