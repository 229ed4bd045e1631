import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import type { Progress } from "../source/protocol";
import { useExportLabels } from "./exportLabels";
import { useSharingLabels } from "./sharingLabels";
import type { Exporter } from "./useExport";

/** How much of the progress bar the kernel's work fills. The transfer fills the rest. */
const WRITING_SHARE = 0.85;

export function ExportNotice({ exporter, progress }: { exporter: Exporter; progress: Progress | null }) {
  const labels = useExportLabels();
  const sharing = useSharingLabels();
  const common = useCommonLabels();
  const { state, end } = exporter;
  if (!state) return null;
  if (state.phase === "busy") {
    const written = state.fetched !== null ? 1 : progress?.task === "export" ? progress.share : 0;
    return (
      <div class="floating" role="status">
        <label class="strip-history">
          {labels.exporting(labels.format[state.format])}
          <progress value={written * WRITING_SHARE + (state.fetched ?? 0) * (1 - WRITING_SHARE)} />
        </label>
        <button type="button" class="link" onClick={end}>
          {labels.cancel}
        </button>
      </div>
    );
  }
  return (
    <div class="floating" role={state.phase === "done" ? "status" : "alert"}>
      {state.phase === "done" ? (
        <span>
          {labels.exported} <span class="mono">{state.file.file_name}</span>
          <br />
          <span class="muted">
            {state.file.masked === null
              ? sharing.unredacted
              : `${sharing.masked(state.file.masked)} ${sharing.stillSensitive}`}
          </span>
        </span>
      ) : (
        <span>{labels.failed(state.message)}</span>
      )}
      <button type="button" class="button" aria-label={common.close} onClick={end}>
        <Icon name="close" />
      </button>
    </div>
  );
}
