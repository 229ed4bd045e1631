import { useMemo, useRef } from "preact/hooks";
import { Changes } from "../changes/Changes";
import { isFiltered, NO_FILTERS } from "../common/filters";
import { IsRegex } from "../common/Marked";
import type { ModeHandle, ModeProps } from "../common/modes";
import { SettingsContext, settingsOf } from "../common/settings";
import { Conversation } from "../conversation/Conversation";
import { Inspector } from "../inspector/Inspector";
import { Ledger } from "../ledger/Ledger";
import { RecordNotes } from "../notes/Cards";
import { BoardContext } from "../notes/context";
import { NoteNotices, RecordTools, SessionLine } from "../notes/NotesMenu";
import { useNotes } from "../notes/useNotes";
import { Overview } from "../overview/Overview";
import { ChosenFinding } from "../overview/useZoomToFinding";
import type { DataSource } from "../source/source";
import { Evaluation } from "./Evaluation";
import { FindingsPanel } from "./findings/FindingsPanel";
import { usePanel } from "./findings/usePanel";
import { Notices } from "./Notices";
import { Emptiness, ReportHeader } from "./ReportHeader";
import { Split } from "./Split";
import { Strip } from "./Strip";
import { Toolbar } from "./Toolbar";
import { useExport } from "./useExport";
import { useHeldFocus } from "./useHeldFocus";
import { useViewModel } from "./useViewModel";

interface Props {
  source: DataSource;
  hostIsDark: boolean;
  place: ModeProps["place"];
}

export function App({ source, hostIsDark, place }: Props) {
  const shell = useRef<HTMLDivElement>(null);
  const ledger = useRef<ModeHandle>(null);
  const search = useRef<HTMLInputElement>(null);
  const view = useViewModel(source, () => ledger.current?.viewport() ?? null);
  const exporter = useExport(source);
  const { published, actions } = view;
  const findings = usePanel(actions.focus);
  const notebook = useNotes(source, view, () => ledger.current?.focus());
  const { frame } = published;
  const { selected, query, regex, mode } = frame.controls;
  const { theme, lang, tz, height } = frame.look;
  const dark = theme === "auto" ? hostIsDark : theme === "dark";
  const settings = useMemo(() => settingsOf({ lang, tz }, dark), [lang, dark, tz]);

  useHeldFocus(shell, () => ledger.current?.focus());

  // Where the view is told to scroll counts for the next mode too.
  const obeyed = useRef(frame.reveal?.serial);
  if (obeyed.current !== frame.reveal?.serial)
    place.current = frame.reveal?.align === "nearest" ? selected : null;
  obeyed.current = frame.reveal?.serial;

  const shared: ModeProps = {
    ...{ source, frame, actions, place },
    handle: ledger,
    isFiltered: isFiltered(frame.controls),
    isLoadingOlder: view.loading === "older" || view.loading === "all",
    whyEmpty: frame.report?.records === 0 && frame.report.of_records > 0 && <Emptiness frame={frame} />,
  };

  function closeInspector(): void {
    actions.change({ selected: null });
    // After the render, since a ledger under the inspector cannot take the focus.
    requestAnimationFrame(() => ledger.current?.focus());
  }

  function onKeyDown(event: KeyboardEvent): void {
    const saves = event.key === "s" && (event.ctrlKey || event.metaKey);
    if (!saves) event.stopPropagation();
    if (event.defaultPrevented) return;
    if (event.key === "Escape" && notebook.spanSize !== null) notebook.clearSpan();
    else if (event.key === "Escape" && selected !== null) closeInspector();
    const target = event.target as HTMLElement;
    if (target.matches("textarea, input:not([type=checkbox])")) return;
    const letter =
      event.ctrlKey || event.metaKey || event.altKey || target.matches("select")
        ? ""
        : event.key.toLowerCase();
    if (event.key === "/") {
      search.current?.focus();
      search.current?.select();
    } else if (letter === "a" && notebook.board.pen)
      notebook.annotate(selected ?? target.closest<HTMLElement>("[data-key]")?.dataset.key);
    else if (letter === "n") notebook.step(event.shiftKey ? -1 : 1);
    else return;
    event.preventDefault();
  }

  return (
    <SettingsContext.Provider value={settings}>
      <IsRegex.Provider value={regex}>
        <BoardContext.Provider value={notebook.board}>
          {/* biome-ignore lint/a11y/noStaticElementInteractions: it only keeps keys from the notebook */}
          <div
            ref={shell}
            class="app shell"
            data-theme={dark ? "dark" : "light"}
            lang={lang}
            style={{ height: frame.report ? "100%" : `${height}px` }}
            tabIndex={-1}
            onKeyDown={onKeyDown}
          >
            {frame.report ? (
              <ReportHeader frame={frame} report={frame.report} />
            ) : (
              frame.evaluation && <Evaluation of={frame.evaluation} />
            )}
            <Toolbar
              view={view}
              exporter={exporter}
              findings={findings}
              notebook={notebook}
              search={search}
              onLeaveSearch={() => ledger.current?.focus()}
            />
            <SessionLine notebook={notebook} />
            <ChosenFinding.Provider value={findings.chosen}>
              <Overview
                source={source}
                published={published}
                onChange={actions.change}
                onLoadOlder={() => actions.load("older")}
              />
            </ChosenFinding.Provider>
            <div class="shell-body">
              {findings.isOpen && <FindingsPanel source={source} view={view} panel={findings} />}
              <Split
                side={
                  selected !== null && (
                    <Inspector
                      source={source}
                      selected={selected}
                      revision={frame.revision}
                      query={query}
                      tools={<RecordTools notebook={notebook} selected={selected} />}
                      notes={<RecordNotes selected={selected} />}
                      onOpen={actions.open}
                      onClose={closeInspector}
                      onLoadAll={() => actions.load("all")}
                    />
                  )
                }
              >
                {mode === "ledger" ? (
                  <Ledger
                    {...shared}
                    onSelect={(key) => actions.change({ selected: key })}
                    onFold={actions.fold}
                    onCross={actions.cross}
                    onLoadOlder={() => actions.load("older")}
                    onClearFilters={() => actions.change(NO_FILTERS)}
                  />
                ) : mode === "conversation" ? (
                  <Conversation {...shared} />
                ) : (
                  <Changes {...shared} onClearFilters={() => actions.change(NO_FILTERS)} />
                )}
              </Split>
            </div>
            <Notices view={view} exporter={exporter}>
              <NoteNotices notebook={notebook} />
            </Notices>
            <Strip source={source} view={view} />
          </div>
        </BoardContext.Provider>
      </IsRegex.Provider>
    </SettingsContext.Provider>
  );
}
