import { CallLine } from "../common/CallLine";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import { useCommonLabels } from "../common/labels";
import { Marked } from "../common/Marked";
import { Preview, useTidied } from "../common/Preview";
import { withoutJson, withoutMarkdown, withoutTags } from "../common/prose";
import { StatusMark } from "../common/StatusMark";
import type { Folded, Row } from "../source/protocol";
import { useLedgerLabels } from "./labels";

export function RecordContent({ row, query }: { row: Row; query: string }) {
  const labels = useLedgerLabels();
  const phrase = useKernelPhrase();
  return (
    <>
      {row.summary ? (
        <CallLine
          name={row.name}
          summary={row.summary}
          query={query}
          around={[row.hit, row.result, row.preview]}
        />
      ) : (
        <>
          {row.name && (
            <span class="row-source">
              <Marked
                text={row.kind === "system" || row.kind === "compaction" ? phrase(row.name) : row.name}
                query={query}
              />
            </span>
          )}
          <MessageText row={row} query={query} />
        </>
      )}
      {row.images > 0 && (
        <span class="row-note" role="img" aria-label={labels.images(row.images)}>
          <Icon name="image" />
        </span>
      )}
      {row.attempts > 1 && <span class="status">{labels.attempts(row.attempts)}</span>}
      {row.truncated && <span class="status">{labels.truncated}</span>}
      <StatusMark status={row.status} />
    </>
  );
}

function MessageText({ row, query }: { row: Row; query: string }) {
  const labels = useLedgerLabels();
  const of = row.hit === null ? row.preview_of : null;
  const tidied = useTidied(query);
  const phrase = useKernelPhrase();
  const tidy = (text: string) =>
    withoutMarkdown(row.kind === "context" ? withoutJson(withoutTags(text)) : text);
  const text = of === "failure" ? phrase(row.preview) : tidied(row.hit ?? row.preview, tidy);
  const lead = of === "calls" ? labels.onlyCalled : of === "reasoning" ? labels.reasoning : null;
  return (
    <span class="row-text" data-of={text ? of : "nothing"}>
      {lead && <span class="row-lead">{lead} </span>}
      <span>{text ? <Preview text={text} query={query} /> : row.status === "ok" && labels.noText}</span>
    </span>
  );
}

export function FoldedContent({ folded }: { folded: Folded }) {
  const labels = useLedgerLabels();
  const common = useCommonLabels();
  const { level } = folded.fold;
  const subCalls = level === "calls" ? folded.records - folded.tool_calls : 0;
  const counts = [
    folded.steps > 0 && level === "turn" && labels.steps(folded.steps),
    folded.tool_calls > 0 && labels.toolCalls(folded.tool_calls),
    folded.tool_calls > 0 && subCalls > 0 && `${common.kind.subtool} × ${subCalls}`,
  ].filter(Boolean);
  const records = level === "inherited" ? labels.inheritedRecords : labels.records;
  return (
    <>
      <span class="row-folded">
        <Icon name="right" />
        {counts.join(" · ") || records(folded.records)}
      </span>
      {folded.failures > 0 && (
        <span class="status" data-status="error">
          {labels.failures(folded.failures)}
        </span>
      )}
    </>
  );
}
