import { useImperativeHandle, useMemo, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import type { ModeProps } from "../common/modes";
import { filesOf } from "./files";
import { useChangesLabels } from "./labels";
import { Review } from "./Review";
import { Summary } from "./Summary";
import { useTouches } from "./useTouches";

export function Changes({ onClearFilters, ...props }: ModeProps & { onClearFilters(): void }) {
  const { source, frame, actions, handle, isFiltered, isLoadingOlder, whyEmpty } = props;
  const labels = useChangesLabels();
  const region = useRef<HTMLElement>(null);
  const { answer, share, error, retry } = useTouches(source, frame.revision);
  const [listsRead, setListsRead] = useState(false);
  const all = useMemo(() => filesOf(answer?.touches ?? []), [answer?.touches]);
  const changed = useMemo(() => all.filter(({ kind }) => kind !== "read"), [all]);
  const files = listsRead ? all : changed;

  function focus(): void {
    const part = region.current?.querySelector<HTMLElement>("[data-open] .changes-diffs");
    (part ?? region.current?.querySelector<HTMLElement>(".changes-tree") ?? region.current)?.focus({
      preventScroll: true,
    });
  }
  useImperativeHandle(handle, () => ({ viewport: () => null, focus }), []);

  const offer = (text: string, act: () => void, isPending = false) => (
    <button type="button" class="link" aria-disabled={isPending} onClick={() => isPending || act()}>
      {text}
    </button>
  );
  const isMain = frame.agents[0]?.id === frame.controls.agent;
  const isBusy = answer?.revision !== frame.revision && !error;

  return (
    <section ref={region} class="changes" aria-label={labels.changes} aria-busy={isBusy} tabIndex={-1}>
      {answer && all.length > 0 && (
        <div class="changes-bar">
          <Summary files={changed} />
          {all.length > changed.length && (
            <button
              type="button"
              class="button"
              title={labels.listRead}
              aria-pressed={listsRead}
              onClick={() => setListsRead(!listsRead)}
            >
              <Icon name="eye" />
              {labels.onlyRead(all.length - changed.length)}
            </button>
          )}
        </div>
      )}
      {error && (
        <p class="changes-note" role="alert">
          {error} {offer(labels.retry, retry)}
        </p>
      )}
      {!frame.history.whole && (
        <p class="changes-note">
          {labels.unloaded} {offer(labels.loadAll, () => actions.load("all"), isLoadingOlder)}
        </p>
      )}
      {answer && answer.hiddenEdits > 0 && frame.controls.agent !== "all" && (
        <p class="changes-note">
          {labels[isMain ? "bySubAgents" : "byOtherAgents"](answer.hiddenEdits)}{" "}
          {offer(labels.allAgents, () => actions.change({ agent: "all" }))}
        </p>
      )}
      {answer && share !== null && (
        <p class="changes-note" role="status">
          {labels.reading} <progress aria-label={labels.reading} value={share} />
        </p>
      )}
      {files.length > 0 ? (
        <Review {...props} files={files} />
      ) : answer ? (
        <div class="changes-empty" role="status">
          {whyEmpty || (
            <>
              <b>{isFiltered ? labels.noneKept : labels.none}</b>
              {labels.shell}
              {isFiltered && offer(labels.clearFilters, onClearFilters)}
            </>
          )}
        </div>
      ) : (
        !error && (
          <div class="changes-empty" role="status">
            {labels.reading}
            {share !== null && <progress aria-label={labels.reading} value={share} />}
          </div>
        )
      )}
    </section>
  );
}
