import { Icon } from "../common/Icon";
import type { DataSource } from "../source/source";
import { CostFigure, ReportedFigure, SessionFigure } from "./CostFigure";
import { Elsewhere, Figures, formatShare } from "./Figures";
import { useShellLabels } from "./labels";
import { Problems } from "./Problems";
import type { ViewModel } from "./useViewModel";

/** Totals of what the filters leave, how much is loaded, and the problems. */
export function Strip({ source, view }: { source: DataSource; view: ViewModel }) {
  const labels = useShellLabels();
  const { frame, progress } = view.published;
  const { history } = frame;
  // An export shows its own progress.
  const own = progress?.task === "export" ? null : progress;
  const task = own?.task ?? (view.loading === "all" ? "load" : null);

  return (
    <div class="strip">
      <section class="strip-totals" aria-label={labels.totals}>
        <Figures frame={frame} />
        <span class="strip-group">
          <CostFigure frame={frame} />
          <SessionFigure frame={frame} />
        </span>
        <ReportedFigure frame={frame} />
        {frame.elsewhere && (
          <button
            type="button"
            class="strip-elsewhere"
            onClick={() => view.actions.change({ branch: "all" })}
          >
            <Icon name="branch" />
            <Elsewhere totals={frame.elsewhere} />
          </button>
        )}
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
      {frame.problems > 0 && <Problems ask={() => source.call("problems", null)} count={frame.problems} />}
    </div>
  );
}
