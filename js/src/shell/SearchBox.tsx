import { Icon } from "../common/Icon";
import { useShellLabels } from "./labels";
import { SearchField } from "./SearchField";
import type { ViewModel } from "./useViewModel";

const TYPING_PAUSE_MS = 200;

interface Props {
  view: ViewModel;
  input: preact.Ref<HTMLInputElement>;
  onLeave(): void;
}

export function SearchBox({ view, input, onLeave }: Props) {
  const labels = useShellLabels();
  const { actions, isSearching } = view;
  const { frame, progress } = view.published;
  const badPattern = isSearching ? null : view.badPattern;
  const query = badPattern ?? frame.controls.query;
  const regex = badPattern !== null || frame.controls.regex;
  const isLong = progress?.task === "search";
  const count = frame.totals.records + (frame.elsewhere?.records ?? 0);
  return (
    <SearchField
      {...{ query, regex, input, onLeave }}
      label={labels.search}
      isBad={badPattern !== null}
      pauseMs={TYPING_PAUSE_MS}
      onChange={actions.change}
      onEnter={actions.step}
    >
      {query && (
        <span class="toolbar-hits" role="status">
          {badPattern !== null
            ? labels.badPattern
            : isSearching
              ? "…"
              : labels.hits(count, frame.selected_hit)}
        </span>
      )}
      {query && isLong && (
        <button
          type="button"
          class="link"
          aria-label={labels.cancelSearch}
          onClick={() => actions.change({ query: "", regex })}
        >
          {labels.cancel}
        </button>
      )}
      {query && !isLong && badPattern === null && (
        <>
          <button
            type="button"
            aria-label={labels.previousHit}
            disabled={!count}
            onClick={() => actions.step(-1)}
          >
            <Icon name="up" />
          </button>
          <button type="button" aria-label={labels.nextHit} disabled={!count} onClick={() => actions.step(1)}>
            <Icon name="down" />
          </button>
        </>
      )}
    </SearchField>
  );
}
