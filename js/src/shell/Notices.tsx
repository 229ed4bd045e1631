import { useBranchLabels } from "../common/branchLabels";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import { useCommonLabels } from "../common/labels";
import { ExportNotice } from "./ExportNotice";
import { useShellLabels } from "./labels";
import type { Exporter } from "./useExport";
import type { ViewModel } from "./useViewModel";

/** Notices float, so that their coming and going moves no row. */
export function Notices({
  view,
  exporter,
  children,
}: {
  view: ViewModel;
  exporter: Exporter;
  children: preact.ComponentChildren;
}) {
  const labels = useShellLabels();
  const common = useCommonLabels();
  const branches = useBranchLabels();
  const phrase = useKernelPhrase();
  const { frame, link } = view.published;
  const hitsElsewhere = frame.controls.query && !view.isSearching ? (frame.elsewhere?.records ?? 0) : 0;
  const searchedPart = frame.controls.query && !frame.history.whole && view.loading !== "all";
  return (
    <div class="shell-notices">
      {(view.error ?? frame.error) && link !== "gone" && (
        <div class="floating" role="alert">
          <span>{phrase(view.error ?? frame.error ?? "")}</span>
          {view.error && (
            <button
              type="button"
              class="button"
              aria-label={common.close}
              onClick={view.actions.dismissError}
            >
              <Icon name="close" />
            </button>
          )}
        </div>
      )}
      {children}
      <ExportNotice exporter={exporter} progress={view.published.progress} />
      {link !== "ready" && (
        <div class="floating" role="status">
          {labels[link]}
        </div>
      )}
      {hitsElsewhere > 0 && (
        <div class="floating" role="status">
          {branches.hitsElsewhere(hitsElsewhere)}
          <button type="button" class="link" onClick={() => view.actions.change({ branch: "all" })}>
            {branches.showAll}
          </button>
        </div>
      )}
      {searchedPart && (
        <div class="floating" role="status">
          {labels.searchedPart}
          <button type="button" class="link" onClick={() => view.actions.load("all")}>
            {labels.searchAll}
          </button>
        </div>
      )}
    </div>
  );
}
