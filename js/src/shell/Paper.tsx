import { type ComponentChildren, Fragment } from "preact";
import { agentName } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { IsRegex } from "../common/Marked";
import { SettingsContext, settingsOf } from "../common/settings";
import { LedgerRow } from "../ledger/LedgerRow";
import { useLedgerLabels } from "../ledger/labels";
import { RunHeading } from "../ledger/RunHeading";
import { NotesFrom, OtherNotes } from "../notes/Cards";
import { BoardContext, byRow } from "../notes/context";
import { PrintedOverview } from "../overview/PrintedOverview";
import type { Frame, Note, ReportInfo, Row, Strip } from "../source/protocol";
import { CostFigure } from "./CostFigure";
import { Figures } from "./Figures";
import { useFilterNames } from "./filterNames";
import { Emptiness, ReportHeader } from "./ReportHeader";
import { useSharingLabels } from "./sharingLabels";

interface Props {
  frame: Frame;
  report: ReportInfo;
  strips: Strip[];
  rows: Row[];
  notes: Note[];
  /** Stands in place of the rows. */
  children?: ComponentChildren;
}

const NO_ACTIONS = { onActivate() {}, onSelect() {}, onFold() {}, onCross() {} };

/** A report as it is printed. It is complete after one render, and measures nothing. */
export function Paper(props: Props) {
  const { look, controls } = props.frame;
  const { notes } = props;
  return (
    <SettingsContext.Provider value={settingsOf(look, false)}>
      <div class="app paper" data-theme="light" lang={look.lang}>
        <IsRegex.Provider value={controls.regex}>
          <BoardContext.Provider value={{ notes, on: byRow(notes), pen: null }}>
            <Pages {...props} />
          </BoardContext.Provider>
        </IsRegex.Provider>
      </div>
    </SettingsContext.Provider>
  );
}

function Pages({ frame, report, strips, rows, children }: Props) {
  const labels = useSharingLabels();
  const common = useCommonLabels();
  const ledger = useLedgerLabels();
  const { controls, agents, totals } = frame;
  const filters = useFilterNames(controls, agents);
  const subAgents = controls.agent === "all" ? agents.filter(({ parent }) => parent !== null) : [];
  const names = new Map(subAgents.map((each) => [each.id, agentName(each, common.mainAgent)]));
  return (
    <>
      <ReportHeader frame={frame} report={report} />
      {totals.records < report.records && (
        <div class="report-facts paper-filters">
          <b>{labels.printed(totals.records, report.records)}</b>
          {filters.map((name) => (
            <span key={name} class="report-filter">
              {name}
            </span>
          ))}
        </div>
      )}
      <div class="strip-totals">
        <Figures frame={frame} />
        <CostFigure frame={frame} />
      </div>
      <PrintedOverview frame={frame} strips={strips} />
      <OtherNotes hasRows={controls.mode !== "changes"} />
      <div class="paper-rows">
        {rows.map((row, index) => {
          const place = { rowIndex: index + 1, isCursor: false, agentName: names.get(row.agent) ?? null };
          return row.is_run_heading ? (
            <RunHeading key={row.key} run={row.run ?? ""} {...place} />
          ) : (
            <Fragment key={row.key}>
              <LedgerRow
                row={row}
                selected={null}
                query={controls.query}
                branch={controls.branch}
                hasTimes={frame.has_times}
                isPinned={false}
                {...place}
                {...NO_ACTIONS}
              />
              <NotesFrom keys={[row.key]} />
            </Fragment>
          );
        })}
        {children}
        {rows.length === 0 && !children && (
          <div class="muted">
            {report.records < report.of_records && !report.records ? (
              <Emptiness frame={frame} />
            ) : (
              ledger.noMatch
            )}
          </div>
        )}
      </div>
    </>
  );
}
