import { formatCount } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import type { Comparison } from "../../source/protocol";
import { isExcerpt, useEntity } from "../entity";
import { useLabels } from "../labels";
import type { Contents } from "./entries";
import { useInputLabels } from "./labels";

function useEarlierName({ attempt, request }: Comparison): string {
  const labels = useLabels();
  const common = useCommonLabels();
  if (attempt !== null) return labels.attempt(attempt);
  return request.number === null ? common.kind.request : common.request(request.number);
}

interface Props {
  previous: Comparison;
  contents: Contents;
  onJump(index: number): void;
}

/** What changed since the previous input, in one line. */
export function Changes({ previous, contents: { added, difference }, onJump }: Props) {
  const labels = useInputLabels();
  const changes = [
    added > 0 && labels.added(formatCount(added)),
    previous.dropped > 0 && labels.dropped(formatCount(previous.dropped)),
    previous.system_changed && labels.systemChanged,
    previous.tools_changed && labels.toolsChanged,
  ].filter(Boolean);
  const otherwise = difference === null ? labels.same : labels.reordered;
  return (
    <p class="input-line input-changes">
      <span>{labels.since(useEarlierName(previous), changes.join(labels.comma) || otherwise)}</span>
      {difference !== null && (
        <button type="button" class="link input-aside" onClick={() => onJump(difference)}>
          {labels.firstDifference}
        </button>
      )}
    </p>
  );
}

export function NothingToCompare() {
  const labels = useInputLabels();
  const { source } = useEntity();
  const none = isExcerpt(source) ? labels.previousLeftOut : labels.noPrevious;
  const { whole } = source.current.frame.history;
  return <p class="input-line input-changes muted">{whole ? none : labels.previousNotLoaded}</p>;
}

/** The rule where the two inputs part. Anything but an addition at the end costs the prompt cache. */
export function DifferenceMark({ previous, atEnd }: { previous: Comparison; atEnd: boolean }) {
  const labels = useInputLabels();
  const earlier = useEarlierName(previous);
  const { place } = previous.first;
  if (place === "none") return null;
  return (
    <p
      class="input-difference"
      data-place={place}
      title={place === "appended" ? undefined : labels.cacheNote}
    >
      {labels.difference[atEnd && place === "message" ? "end" : place](earlier)}
    </p>
  );
}
