import { formatCompact, formatCount, formatDuration } from "../common/format";
import { useCommonLabels } from "../common/labels";
import type { DataSource } from "../source/source";
import { useShellLabels } from "./labels";
import { Problems } from "./Problems";
import type { ViewModel } from "./useViewModel";

/** Totals of what the filters leave, how much is loaded, and the problems. */
export function Strip({ source, view }: { source: DataSource; view: ViewModel }) {
  const labels = useShellLabels();
  const { notRecorded } = useCommonLabels();
  const { frame, progress } = view.published;
  const { totals, history } = frame;
  const { input_tokens, output_tokens } = totals.usage;
  // An export shows its own progress.
  const own = progress?.task === "export" ? null : progress;
  const task = own?.task ?? (view.loading === "all" ? "load" : null);

  const figure = (value: number | null, format: (value: number) => string, name: string, exact = format) => (
    <span class="strip-figure" title={`${name}: ${value === null ? notRecorded : exact(value)}`}>
      <b>{value === null ? "–" : format(value)}</b> {name}
    </span>
  );

  return (
    <div class="strip">
      <section class="strip-totals" aria-label={labels.totals}>
        <span class="strip-group">
          {figure(totals.turns, formatCount, labels.turnCount(totals.turns))}
          {figure(totals.requests, formatCount, labels.requestCount(totals.requests))}
          {figure(totals.tool_calls, formatCount, labels.toolCallCount(totals.tool_calls))}
        </span>
        <span class="strip-group">
          {figure(totals.model_ms, formatDuration, labels.modelTime)}
          {figure(totals.tool_ms, formatDuration, labels.toolTime)}
        </span>
        <span class="strip-group">
          {figure(input_tokens, formatCompact, `${labels.tokens} ${labels.tokensIn}`, formatCount)}
          {figure(output_tokens, formatCompact, labels.tokensOut, formatCount)}
          {figure(totals.cache_hit_rate, formatShare, labels.cacheHits)}
        </span>
      </section>
      {task ? (
        <label class="strip-history">
          {task === "load" ? labels.loading : labels.searching}
          <progress value={own?.share ?? 0} />
        </label>
      ) : (
        !history.whole && (
          <span class="strip-history" title={labels.loadedNote}>
            {labels.loadedPart(formatShare(history.loaded_share))}
            <button type="button" class="link" onClick={() => view.actions.load("all")}>
              {labels.loadAll}
            </button>
          </span>
        )
      )}
      {history.cut_short && !frame.controls.follow && (
        <span class="status" data-status="unfinished" role="status" title={labels.cutShortNote}>
          {labels.cutShort}
        </span>
      )}
      {frame.problems > 0 && <Problems source={source} count={frame.problems} />}
    </div>
  );
}

/** Never rounds a part to none or to all. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.01) return "<1%";
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
}
