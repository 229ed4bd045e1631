import { useState } from "preact/hooks";
import { useBranchLabels } from "../common/branchLabels";
import { Icon } from "../common/Icon";
import { withoutMarkdown } from "../common/prose";
import { Markdown } from "../inspector/payload/MarkdownView";
import type { Frame, ReportInfo } from "../source/protocol";
import { Evaluation } from "./Evaluation";
import { Elsewhere } from "./Figures";
import { useFilterNames } from "./filterNames";
import { useSharingLabels } from "./sharingLabels";

/** What a report is a part of, and how it was made. */
export function ReportHeader({ frame, report }: { frame: Frame; report: ReportInfo }) {
  const labels = useSharingLabels();
  const filters = useFilterNames(report.filters, frame.agents);
  const branches = useBranchLabels();
  const [isOpen, setOpen] = useState(false);
  const isPart = report.records < report.of_records;
  return (
    <header class="report" data-open={isOpen || undefined}>
      <h1 title={frame.title}>{withoutMarkdown(frame.title)}</h1>
      <button
        type="button"
        class="button report-toggle"
        aria-label={labels.about}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <Icon name="down" />
      </button>
      {frame.evaluation && <Evaluation of={frame.evaluation} />}
      {report.note && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll
        <div class="report-note" tabIndex={0}>
          <Markdown text={report.note} />
        </div>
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

/** Says which filters left a report without records. */
export function Emptiness({ frame: { report, controls, agents } }: { frame: Frame }) {
  const labels = useSharingLabels();
  const filters = useFilterNames(report?.filters ?? controls, agents);
  return (
    <div class="report-empty">
      <strong>{labels.empty}</strong>
      {labels.emptiedBy(report?.of_records ?? 0)}
      <div class="report-facts">
        {filters.map((name) => (
          <span key={name} class="report-filter" title={name}>
            {name}
          </span>
        ))}
      </div>
    </div>
  );
}
