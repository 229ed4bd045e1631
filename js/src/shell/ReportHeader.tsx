import { useBranchLabels } from "../common/branchLabels";
import { agentName, timeParts } from "../common/format";
import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import { useSettings } from "../common/settings";
import type { AgentInfo, Controls, Frame, Range, ReportInfo } from "../source/protocol";
import { Elsewhere } from "./Figures";
import { useShellLabels } from "./labels";
import { useSharingLabels } from "./sharingLabels";

/** What a report is a part of, and how it was made. */
export function ReportHeader({ frame, report }: { frame: Frame; report: ReportInfo }) {
  const labels = useSharingLabels();
  const filters = useFilterNames(report.filters, frame.agents);
  const branches = useBranchLabels();
  const isPart = report.records < report.of_records;
  return (
    <header class="report">
      <h1 title={frame.title}>{frame.title}</h1>
      {report.note && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll
        <p class="report-note" tabIndex={0}>
          {report.note}
        </p>
      )}
      <div class="report-facts">
        <p class="report-scope" title={report.session}>
          <b>{labels.part(report.records, report.of_records)}</b>
          {labels.ofSession}
          <span class="mono">{report.session.replace(/^session-(?=.)/, "")}</span>
        </p>
        {isPart &&
          filters.map((name) => (
            <p key={name} class="report-filter" title={name}>
              {name}
            </p>
          ))}
        {report.elsewhere && (
          <p class="report-filter">
            {branches.leftOut}
            <Elsewhere totals={report.elsewhere} />
          </p>
        )}
        <p class="report-redaction" data-off={report.masked === null || undefined}>
          <Icon name={report.masked === null ? "warning" : "shield"} />
          {report.masked === null
            ? labels.unredacted
            : `${labels.masked(report.masked)} ${labels.stillSensitive}`}
        </p>
      </div>
    </header>
  );
}

function useFilterNames(filters: Controls, agents: AgentInfo[]): string[] {
  const labels = useSharingLabels();
  const shell = useShellLabels();
  const common = useCommonLabels();
  const { tz } = useSettings();
  const { time_range, position_range, query, kinds, failures_only, shown } = filters;
  const agent = agents.find(({ id }) => id === filters.agent);
  return [
    time_range && formatSpan(time_range, tz),
    position_range && labels.marks(Math.ceil(position_range[0]) + 1, Math.floor(position_range[1]) + 1),
    agent && agentName(agent, common.mainAgent),
    kinds && (kinds.map((kind) => common.kind[kind]).join(", ") || shell.none),
    failures_only && shell.failuresOnly,
    query && labels.matching(query),
    shown !== null && labels.picked(shown),
  ].filter((name): name is string => Boolean(name));
}

/** "2026-10-01 09:05:03 – 09:07:03 UTC" */
function formatSpan([start, end]: Range, tz: string): string {
  const [from, to] = [timeParts(start, tz), timeParts(end, tz)];
  const clock = ({ clock, millis }: typeof from) => (end - start < 10_000 ? `${clock}.${millis}` : clock);
  return `${from.date} ${clock(from)} – ${to.date === from.date ? "" : `${to.date} `}${clock(to)} ${to.zone}`;
}
