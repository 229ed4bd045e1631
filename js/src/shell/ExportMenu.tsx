import { useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import type { ExportFormat, ExportPreview, PersonalKind } from "../source/protocol";
import type { Published } from "../source/source";
import { useExportLabels } from "./exportLabels";
import { formatShare } from "./Figures";
import { Popover } from "./Popover";
import { useSharingLabels } from "./sharingLabels";
import type { Exporter } from "./useExport";
import { SCOPES, type Scope, useExportPreviews } from "./useExportPreviews";

const FORMATS: Record<Scope, ExportFormat[]> = { view: ["html", "markdown"], session: ["ndjson"] };
const PERSONAL: PersonalKind[] = ["home_folder", "email"];

interface Props {
  exporter: Exporter;
  published: Published;
}

export function ExportMenu({ exporter, published }: Props) {
  const labels = useExportLabels();
  const button = (
    <>
      <Icon name="download" />
      <span class="toolbar-label">{labels.export}</span>
    </>
  );
  return (
    <Popover
      class="toolbar-export"
      title={labels.export}
      name={labels.export}
      button={button}
      isMarked={exporter.state?.phase === "busy"}
    >
      {(close) => <Choices exporter={exporter} published={published} close={close} />}
    </Popover>
  );
}

/** Nothing can be chosen before the menu has said what it would send. */
function Choices({ exporter, published, close }: Props & { close(): void }) {
  const labels = useExportLabels();
  const phrase = useKernelPhrase();
  const { also, setAlso } = exporter;
  // Counting loads the rest, so this is from before.
  const [history] = useState(published.frame.history);
  const previews = useExportPreviews(exporter.source, also, JSON.stringify(published.frame.controls));
  const counting = SCOPES.find((scope) => !previews[scope]);
  const always = previews.view?.always ?? [];
  return (
    <>
      {!history.whole && (
        <p class="export-warning">
          <Icon name="warning" />
          {labels.wasPartlyLoaded(formatShare(history.loaded_share))}
        </p>
      )}
      {previews.error && (
        <p class="export-warning" role="alert">
          {phrase(previews.error)}
        </p>
      )}
      {SCOPES.map((scope) => (
        <fieldset key={scope} class="export-scope" aria-label={labels.scope[scope]}>
          <Contents
            scope={scope}
            preview={previews[scope]}
            share={scope === counting ? published.progress?.share : undefined}
          />
          {FORMATS[scope].map((format) => (
            <button
              key={format}
              type="button"
              disabled={!previews[scope] || exporter.state?.phase === "busy"}
              onClick={() => {
                close();
                exporter.start(format);
              }}
            >
              <Icon name="download" />
              {labels.format[format]} <span class="muted">{labels.formatNote[format]}</span>
            </button>
          ))}
        </fieldset>
      ))}
      <div class="export-also">
        {PERSONAL.map((kind) => (
          <label key={kind}>
            <input
              type="checkbox"
              checked={also.includes(kind) || always.includes(kind)}
              disabled={always.includes(kind)}
              onChange={() =>
                setAlso(also.includes(kind) ? also.filter((each) => each !== kind) : [...also, kind])
              }
            />
            {labels.also[kind]}
          </label>
        ))}
      </div>
    </>
  );
}

function Contents({ scope, preview, share }: { scope: Scope; preview?: ExportPreview; share?: number }) {
  const labels = useExportLabels();
  const sharing = useSharingLabels();
  const masked = preview?.masked;
  return (
    <div aria-live="polite">
      <p>
        <b>{labels.scope[scope]}</b>
        {preview && labels.records(preview.records, preview.of_records)}
      </p>
      <p class="export-masked" data-off={masked === null || undefined}>
        {masked === undefined && labels.counting}
        {masked === undefined && share !== undefined && (
          <progress aria-label={labels.counting} value={share} />
        )}
        {masked === null && sharing.unredacted}
        {masked &&
          labels.masked(
            masked.reduce((sum, { count }) => sum + count, 0),
            masked.map(({ kind, count }) => labels.kind[kind](count).replace(" ", "\u00a0")),
          )}
      </p>
    </div>
  );
}
