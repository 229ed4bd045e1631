import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { formatCount, timeParts } from "../../common/format";
import { Icon } from "../../common/Icon";
import { useCommonLabels } from "../../common/labels";
import { useSettings } from "../../common/settings";
import { useLatestAnswer } from "../../inspector/useLatestAnswer";
import type { FindingKind, FindingRow, Findings } from "../../source/protocol";
import type { DataSource } from "../../source/source";
import { formatShare } from "../Figures";
import { useShellLabels } from "../labels";
import type { ViewModel } from "../useViewModel";
import { Chosen } from "./Chosen";
import { FindingItem } from "./FindingItem";
import { FindingList } from "./FindingList";
import { useFindingLabels } from "./labels";
import type { Panel } from "./usePanel";

const MOST_UNFILTERED = 12;
const NONE: FindingRow[] = [];

export function FindingsPanel({
  source,
  view,
  panel,
}: {
  source: DataSource;
  view: ViewModel;
  panel: Panel;
}) {
  const labels = useFindingLabels();
  const common = useCommonLabels();
  const { tz } = useSettings();
  const element = useRef<HTMLElement>(null);
  const { frame, findings } = view.published;
  const all = useAll(source, findings);
  const kinds = useMemo(() => countKinds(all), [all]);
  const kind = panel.kind && kinds.has(panel.kind) ? panel.kind : null;
  const listed = useMemo(() => (kind ? all.filter((each) => each.kind === kind) : all), [all, kind]);
  const showsDate = useMemo(() => spansDays(all, tz), [all, tz]);
  const missing = (findings?.count ?? 0) - all.length;
  const { chosen } = panel;
  const shown = chosen?.key === frame.controls.selected ? chosen : null;

  // In a narrow cell it lies over the ledger, and gives way once it has served.
  const floats = () => element.current !== null && getComputedStyle(element.current).position === "absolute";
  const takeFocus = () =>
    (element.current?.querySelector<HTMLElement>("[role=listbox]") ?? element.current)?.focus({
      preventScroll: true,
    });
  useLayoutEffect(takeFocus, []);
  useLayoutEffect(() => {
    if (element.current?.matches(":focus")) takeFocus();
  }, [all.length > 0]);

  function close(): void {
    panel.setOpen(false);
    panel.opener.current?.focus({ preventScroll: true });
  }

  function choose(finding: FindingRow): void {
    panel.choose(finding);
    if (floats()) close();
  }

  return (
    <section
      ref={element}
      class="findings"
      aria-label={labels.findings}
      tabIndex={-1}
      onFocusOut={({ relatedTarget: next, currentTarget }) => {
        const hasLeft = next && next !== panel.opener.current && !currentTarget.contains(next as Node);
        if (hasLeft && floats()) panel.setOpen(false);
      }}
      onKeyDown={(event) => {
        if (event.key !== "Escape") return;
        event.preventDefault();
        close();
      }}
    >
      <div class="findings-heading">
        <h2>{labels.findings}</h2>
        {kind || (all.length > MOST_UNFILTERED && kinds.size > 1) ? (
          <select
            class="toolbar-select"
            aria-label={labels.kindFilter}
            data-marked={kind !== null || undefined}
            value={kind ?? ""}
            onChange={(event) => panel.setKind((event.currentTarget.value || null) as FindingKind | null)}
          >
            <option value="">{labels.allKinds}</option>
            {[...kinds].map(([each, count]) => (
              <option key={each} value={each}>
                {`${labels.kind[each]} (${formatCount(count)}${missing > 0 ? "+" : ""})`}
              </option>
            ))}
          </select>
        ) : (
          all.length > 1 && <span class="muted">{labels.worstFirst}</span>
        )}
        <button type="button" class="button" aria-label={common.close} onClick={close}>
          <Icon name="close" />
        </button>
      </div>
      {all.length > 0 ? (
        <FindingList key={kind} findings={listed} chosen={chosen} shown={shown} onChoose={choose}>
          {(finding) => (
            <FindingItem
              finding={finding}
              agent={frame.agents.find(({ id, parent }) => id === finding.agent && parent !== null)}
              showsDate={showsDate}
            />
          )}
        </FindingList>
      ) : (
        <NoFindings view={view} onLoad={takeFocus} />
      )}
      {shown && <Chosen finding={shown} onGo={panel.choose} />}
      {missing > 0 && <p class="findings-more">{labels.more(missing)}</p>}
    </section>
  );
}

function NoFindings({ view, onLoad }: { view: ViewModel; onLoad(): void }) {
  const labels = useFindingLabels();
  const shell = useShellLabels();
  const { frame, findings } = view.published;
  if (view.loading === "all") return <State>{`${shell.loading}…`}</State>;
  if (!frame.history.whole) {
    const load = () => {
      // The button is about to go, and the focus must not go with it.
      onLoad();
      view.actions.load("all");
    };
    return (
      <State title={labels.unloaded}>
        {labels.unloadedNote(formatShare(frame.history.loaded_share))}
        <button type="button" class="button" onClick={load}>
          {shell.loadAll}
        </button>
      </State>
    );
  }
  if (!findings) return <State>{labels.working}</State>;
  if (findings.error !== null) return <State title={labels.failure}>{findings.error}</State>;
  const isPart = frame.report !== null && frame.report.records < frame.report.of_records;
  const isBlind = frame.agents.some(({ unknown }) => unknown.includes("tool_errors"));
  return (
    <State title={isPart ? labels.healthyPart : labels.healthy}>
      {isBlind ? labels.blind : labels.healthyNote}
    </State>
  );
}

function State({ title, children }: { title?: string; children: ComponentChildren }) {
  return (
    <div class="findings-state" role="status">
      {title && <strong>{title}</strong>}
      {children}
    </div>
  );
}

/** The worst are pushed, so that they show while the kernel is busy. The others are fetched. */
function useAll(source: DataSource, findings: Findings | null): FindingRow[] {
  const changes = useRef(0);
  const version = useMemo(() => ++changes.current, [findings]);
  const isCut = findings !== null && findings.count > findings.worst.length;
  const question = { subject: "findings", version, ask: () => source.call("findings", null) };
  const { answer } = useLatestAnswer(isCut ? question : null);
  return (isCut && answer?.value) || (findings?.worst ?? NONE);
}

/** In the order of each kind's worst. */
function countKinds(findings: FindingRow[]): Map<FindingKind, number> {
  const counts = new Map<FindingKind, number>();
  for (const { kind } of findings) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return counts;
}

function spansDays(findings: FindingRow[], tz: string): boolean {
  const starts = findings.flatMap(({ start }) => start ?? []).sort((a, b) => a - b);
  const [first, last] = [starts[0], starts.at(-1)].map((time) => time && timeParts(time, tz).date);
  return first !== last;
}
