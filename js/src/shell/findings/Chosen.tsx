import { Icon } from "../../common/Icon";
import type { FindingRow } from "../../source/protocol";
import { Facts } from "./FindingItem";
import { useFindingLabels } from "./labels";

/** The finding on show, and the way to its other places. Its facts show only where the list has no room for them. */
export function Chosen({ finding, onGo }: { finding: FindingRow; onGo(finding: FindingRow): void }) {
  const labels = useFindingLabels();
  const { places } = finding;
  const at = places.findIndex(({ key }) => key === finding.key);
  const go = (by: number) => onGo({ ...finding, ...places.at((at + by) % places.length) });
  return (
    <div class="findings-chosen">
      <Facts finding={finding} />
      {places.length > 1 && (
        <div class="findings-places">
          <span role="status">{labels.place(at + 1, places.length)}</span>
          <button type="button" class="button" aria-label={labels.previousPlace} onClick={() => go(-1)}>
            <Icon name="left" />
          </button>
          <button type="button" class="button" aria-label={labels.nextPlace} onClick={() => go(1)}>
            <Icon name="right" />
          </button>
        </div>
      )}
    </div>
  );
}
