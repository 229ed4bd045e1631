import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useCommonLabels } from "../common/labels";
import { useHitPattern } from "../common/Marked";
import { type Entity, EntityContext, type EntitySource, isExcerpt } from "./entity";
import { Heading } from "./Heading";
import { Hits } from "./Hits";
import { useLabels } from "./labels";
import { CallError } from "./parts/Notices";
import { TabList } from "./TabList";
import { type Family, familyOf, type TabName, tabsOf } from "./tabs/table";
import { useDetail } from "./useDetail";

interface Props {
  source: EntitySource;
  selected: string;
  revision: number;
  query: string;
  /** Beside the close button, and under the heading. */
  tools?: preact.ComponentChildren;
  notes?: preact.ComponentChildren;
  onOpen(key: string): void;
  onClose(): void;
  onLoadAll(): void;
}

export function Inspector(props: Props) {
  const { source, selected, revision, query, onOpen, onClose, onLoadAll } = props;
  const labels = useLabels();
  const common = useCommonLabels();
  const { detail, error, slow, retry } = useDetail(source, selected, revision);
  const pattern = useHitPattern(query);
  const [chosen, setChosen] = useState<Partial<Record<Family, TabName>>>({});
  const panel = useRef<HTMLDivElement>(null);

  const key = detail?.key ?? selected;
  const tabs = detail ? tabsOf(detail) : [];
  const tab = tabs.find(({ name }) => detail && name === chosen[familyOf(detail)]) ?? tabs[0];
  const fetched = useMemo<Entity["fetched"]>(() => ({ texts: new Map(), images: new Map() }), [key]);

  useLayoutEffect(() => {
    if (panel.current && !panel.current.querySelector("[data-current]")) panel.current.scrollTop = 0;
  }, [key, tab?.name]);

  function openInput(request: string) {
    // The link goes with its record, and must not take the focus along.
    panel.current?.focus({ preventScroll: true });
    setChosen({ ...chosen, request: "input" });
    onOpen(request);
  }

  return (
    <aside class="inspector" aria-label={labels.inspector} aria-busy={slow}>
      <Heading detail={detail} isExcerpt={isExcerpt(source)} onClose={onClose} onOpenInput={openInput}>
        {props.tools}
      </Heading>
      {props.notes}
      {detail && tab && (
        <TabList
          names={tabs.map(({ name }) => name)}
          current={tab.name}
          onChoose={(name) => setChosen({ ...chosen, [familyOf(detail)]: name })}
        />
      )}
      {/* One element for all entities and tabs, so that it keeps the focus while its content changes. */}
      <div
        ref={panel}
        class="inspector-panel"
        role="tabpanel"
        id="inspector-panel"
        aria-label={tab ? labels.tab[tab.name] : labels.inspector}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
      >
        {error !== null && <CallError message={error} onRetry={retry} />}
        {slow && (
          <p class="inspector-loading" role="status">
            {common.loading}
          </p>
        )}
        {detail && tab && (
          <EntityContext.Provider
            key={key}
            value={{ source, key, revision, query, fetched, onOpen, onLoadAll }}
          >
            <tab.Content detail={detail} />
          </EntityContext.Provider>
        )}
      </div>
      {detail && pattern && <Hits key={`${key} ${tab?.name} ${pattern}`} panel={panel} />}
    </aside>
  );
}
