import { useFindingLabels } from "../shell/findings/labels";
import { useShellLabels } from "../shell/labels";
import { useLabels } from "./labels";
import type { Frame } from "./protocol";

/** For a scan that found nothing. */
export function NoSessions({ places }: { places: string[] }) {
  const labels = useLabels();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll
    <section class="sessions-none" aria-label={labels.none} tabIndex={0}>
      <b>{labels.none}</b>
      {places.length > 0 && (
        <>
          <p>{labels.looked}</p>
          <pre class="mono">{places.join("\n")}</pre>
        </>
      )}
      <p>{labels.advice}</p>
      <pre class="mono">tl.scan("path/to/logs")</pre>
      <p>{labels.demo}</p>
      <pre class="mono">tl.demo()</pre>
    </section>
  );
}

/** Says why the list has no lines. */
export function NoLines({ frame, onClear }: { frame: Frame; onClear(): void }) {
  const labels = useLabels();
  const { searching } = useShellLabels();
  const { healthy } = useFindingLabels();
  const { search } = frame;
  const isSearching = search?.state === "running";
  const isPartial = search && (search.state === "stopped" || search.unread > 0);
  const noMatch = isPartial ? labels.noMatchInPart : labels.noMatch;
  return (
    <div class="sessions-empty" role="status">
      {isSearching ? `${searching}…` : frame.totals.sessions ? healthy : noMatch}
      {!isSearching && !frame.totals.sessions && (
        <button type="button" class="link" onClick={onClear}>
          {labels.clear}
        </button>
      )}
    </div>
  );
}
