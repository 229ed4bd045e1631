import { useImperativeHandle, useLayoutEffect, useMemo } from "preact/hooks";
import { NO_FILTERS } from "../common/filters";
import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import type { ModeProps } from "../common/modes";
import { VirtualRows } from "../common/VirtualRows";
import { useLedgerLabels } from "../ledger/labels";
import { useConversationLabels } from "./labels";
import { PassageView } from "./PassageView";
import { type Reader, ReaderContext, useViewOf } from "./reader";
import { useFeed } from "./useFeed";
import { useFeedKeys } from "./useFeedKeys";

export function Conversation(props: ModeProps) {
  const { source, frame, actions, handle, isFiltered, isLoadingOlder, whyEmpty } = props;
  const labels = useConversationLabels();
  const ledger = useLedgerLabels();
  const common = useCommonLabels();
  const feed = useFeed(props);
  const { model, rows, viewport } = feed;
  const { selected } = frame.controls;
  const { held } = model;
  const canLoadOlder = !frame.history.whole && !isLoadingOlder;
  const loadOlder = () => canLoadOlder && actions.load("older");
  const keys = useFeedKeys(feed, selected, loadOlder);

  useImperativeHandle(handle, () => ({ viewport: () => null, focus: keys.focus }));

  // The inspector narrows the text, which may push what was just chosen out of sight.
  useLayoutEffect(() => {
    const shown = feed.elementOf(selected);
    if (!shown?.matches(":focus-within")) return;
    const request = requestAnimationFrame(() => feed.showPart(shown));
    return () => cancelAnimationFrame(request);
  }, [selected === null]);

  const view = useViewOf(frame);
  const newReader = (): Reader => ({
    ...view,
    isOpen: (name) => model.opened.get(name),
    open: (name, isOpen) => {
      feed.stay();
      model.open(name, isOpen);
    },
    extend: (passage, side) => model.extend(passage, side),
    select: (key) => actions.change({ selected: key }),
    reveal: actions.open,
    showHit: (key) => {
      feed.stay();
      requestAnimationFrame(() => feed.show(feed.elementOf(key)));
    },
    cross: actions.cross,
    unfoldInherited: (key) => actions.fold({ level: "inherited", key, folded: false }),
    read: (key, { path }) => source.call("text", { key, path }),
  });
  // So that a scroll draws only the passages that come into sight.
  const reader = useMemo(newReader, [props, feed.changes]);
  const articles = useMemo(
    () =>
      held?.passages.map((passage, index) => (
        <PassageView
          passage={passage}
          previous={held.passages[index - 1]}
          position={held.start + index + 1}
          total={frame.history.whole ? held.total : -1}
        />
      )),
    [held, frame.history.whole],
  );

  function onScroll(): void {
    feed.onScroll();
    if (held?.start === 0 && viewport.current?.scrollTop === 0 && !feed.isMoving) loadOlder();
  }

  const topLabel = isFiltered ? ledger.noEarlierMatch : ledger.start;
  const olderLabel = isLoadingOlder ? ledger.loadingOlder : ledger.loadOlder;
  return (
    <div class="conversation">
      <div
        ref={viewport}
        class="conversation-feed"
        role="feed"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        aria-label={labels.conversation}
        aria-busy={!model.isPlaced || feed.isMoving}
        onScroll={onScroll}
        onKeyDown={keys.onKeyDown}
        onFocusIn={keys.onFocusIn}
      >
        {feed.hasTop && held?.start === 0 && (
          <article class="ledger-history conversation-history">
            <button type="button" class="link" aria-disabled={!canLoadOlder} onClick={loadOlder}>
              {frame.history.whole ? topLabel : olderLabel}
            </button>
          </article>
        )}
        <ReaderContext.Provider value={reader}>
          <VirtualRows rows={rows}>{(index) => articles?.[index]}</VirtualRows>
        </ReaderContext.Provider>
        {held?.total === 0 && (
          <article class="ledger-empty">
            <div role="status">{whyEmpty || (isFiltered ? ledger.noMatch : ledger.empty)}</div>
            {isFiltered && !whyEmpty && (
              <button
                type="button"
                class="link"
                onClick={() => {
                  keys.focus();
                  actions.change(NO_FILTERS);
                }}
              >
                {ledger.clearFilters}
              </button>
            )}
          </article>
        )}
      </div>
      {!held && !model.error && <div class="ledger-cover">{common.loading}</div>}
      {(model.error || model.hasUnseen) && (
        <Pill
          error={model.error}
          onClick={() => {
            keys.focus();
            if (model.error) model.retry();
            else model.goTo({ to: "end" });
          }}
        />
      )}
    </div>
  );
}

function Pill({ error, onClick }: { error: string | null; onClick(): void }) {
  const { retry } = useLedgerLabels();
  const { newRecords } = useConversationLabels();
  return error ? (
    <div class="floating ledger-pill" role="alert">
      {error}
      <button type="button" class="link" onClick={onClick}>
        {retry}
      </button>
    </div>
  ) : (
    <button type="button" class="floating ledger-pill" onClick={onClick}>
      <Icon name="end" />
      {newRecords}
    </button>
  );
}
