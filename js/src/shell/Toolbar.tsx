import { agentName } from "../common/format";
import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import { withoutMarkdown } from "../common/prose";
import { useNoteLabels } from "../notes/labels";
import { NotesMenu } from "../notes/NotesMenu";
import type { Notebook } from "../notes/useNotes";
import { BranchPicker } from "./BranchPicker";
import { ExportMenu } from "./ExportMenu";
import { FilterMenu } from "./FilterMenu";
import { FindingsButton } from "./findings/FindingsButton";
import type { Panel } from "./findings/usePanel";
import { useShellLabels } from "./labels";
import { ModeSwitch } from "./ModeSwitch";
import { SearchBox } from "./SearchBox";
import type { Exporter } from "./useExport";
import type { ViewModel } from "./useViewModel";

const FOLD_ICONS = { fold_turns: "fold", fold_calls: "foldCalls", fold_inherited: "fork" } as const;

interface Props {
  view: ViewModel;
  exporter: Exporter;
  findings: Panel;
  notebook: Notebook;
  search: preact.Ref<HTMLInputElement>;
  onLeaveSearch(): void;
}

/** One line says what is shown and acts on the session. The other narrows it down. */
export function Toolbar({ view, exporter, findings, notebook, search, onLeaveSearch }: Props) {
  const labels = useShellLabels();
  const common = useCommonLabels();
  const { annotated } = useNoteLabels();
  const { actions } = view;
  const { frame } = view.published;
  const { controls } = frame;

  const foldToggle = (level: keyof typeof FOLD_ICONS, name: string, text: string) => (
    <button
      type="button"
      class="button"
      title={name}
      aria-label={name}
      aria-pressed={controls[level]}
      onClick={() => actions.change({ [level]: !controls[level] })}
    >
      <Icon name={FOLD_ICONS[level]} />
      <span class="toolbar-label">{text}</span>
    </button>
  );

  return (
    <div class="toolbar">
      <div class="toolbar-main">
        {frame.can_go_back && (
          <button type="button" class="chip toolbar-back" title={labels.backNote} onClick={actions.back}>
            <Icon name="left" />
            {labels.back}
          </button>
        )}
        {!frame.report && (
          <span class="toolbar-title" title={frame.title}>
            {withoutMarkdown(frame.title)}
          </span>
        )}
        <ModeSwitch mode={controls.mode} onPick={(mode) => actions.change({ mode })} />
        <div class="toolbar-group toolbar-end">
          <FindingsButton panel={findings} published={view.published} />
          <NotesMenu notebook={notebook} view={view} />
          {!frame.report && (
            <>
              <button
                type="button"
                class="button"
                title={labels.follow}
                aria-pressed={controls.follow}
                onClick={() => actions.change({ follow: !controls.follow })}
              >
                <Icon name="end" />
                <span class="toolbar-label">{labels.follow}</span>
              </button>
              {!controls.follow && (
                <button
                  type="button"
                  class="button"
                  title={labels.refresh}
                  aria-label={labels.refresh}
                  onClick={() => actions.load("appended")}
                >
                  <Icon name="refresh" />
                </button>
              )}
              <ExportMenu exporter={exporter} published={view.published} />
            </>
          )}
        </div>
      </div>
      <div class="toolbar-find">
        <SearchBox view={view} input={search} onLeave={onLeaveSearch} />
        {frame.agents.length > 1 && (
          <select
            class="toolbar-select"
            aria-label={labels.agent}
            value={controls.agent}
            onChange={(event) => actions.change({ agent: event.currentTarget.value })}
          >
            {frame.agents.map((agent) => (
              <option key={agent.id} value={agent.id}>
                {agent.depth ? `${"\u2003".repeat(agent.depth - 1)}↳ ` : ""}
                {agentName(agent, common.mainAgent)}
              </option>
            ))}
            <option value="all">{labels.allAgents}</option>
          </select>
        )}
        {frame.branches.length > 0 && (
          <BranchPicker frame={frame} onPick={(branch) => actions.change({ branch })} />
        )}
        <div class="toolbar-group">
          <FilterMenu frame={frame} onChange={actions.change} />
          <button
            type="button"
            class="button"
            role="switch"
            title={labels.failuresOnly}
            aria-label={labels.failuresOnly}
            aria-checked={controls.failures_only}
            data-marked={controls.failures_only || undefined}
            onClick={() => actions.change({ failures_only: !controls.failures_only })}
          >
            <Icon name="warning" />
            <span class="toolbar-label">{labels.failures}</span>
          </button>
        </div>
        {controls.shown !== null && (
          <button
            type="button"
            class="chip"
            title={labels.clearShown}
            onClick={() => actions.change({ shown: null })}
          >
            {notebook.isFiltering ? (notebook.label ?? annotated) : labels.shown(controls.shown)}
            <Icon name="close" />
          </button>
        )}
        {frame.hidden_hits > 0 && !view.isSearching && (
          <span class="toolbar-hidden" role="status">
            {labels.hiddenHits(frame.hidden_hits)}{" "}
            <button type="button" class="link" onClick={actions.lift}>
              {labels.lift}
            </button>
          </span>
        )}
        {controls.mode === "ledger" && (
          <div class="toolbar-group toolbar-end">
            {foldToggle("fold_turns", labels.foldTurns, labels.turns)}
            {foldToggle("fold_calls", labels.foldCalls, labels.calls)}
            {frame.has_inherited && foldToggle("fold_inherited", labels.foldInherited, labels.inherited)}
          </div>
        )}
      </div>
    </div>
  );
}
