import { Icon } from "../common/Icon";
import { useCommonLabels } from "../common/labels";
import { Marked, useHitPattern } from "../common/Marked";
import { StatusMark } from "../common/StatusMark";
import type { Folded, Row } from "../source/protocol";
import { firstArgument } from "./firstArgument";
import { useLedgerLabels } from "./labels";
import { withoutMarkdown } from "./prose";

const CALL_KINDS = ["tool", "mcp", "subtool"];
const KEPT_BEFORE_HIT = 4;

export function RecordContent({ row, query }: { row: Row; query: string }) {
  const labels = useLedgerLabels();
  const isCall = CALL_KINDS.includes(row.kind);
  return (
    <>
      {row.name && (
        <span class={isCall ? "row-name" : "row-source"}>
          <Marked text={row.name} query={query} />
        </span>
      )}
      {isCall ? <CallText row={row} query={query} /> : <MessageText row={row} query={query} />}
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

function CallText({ row, query }: { row: Row; query: string }) {
  const pattern = useHitPattern(query);
  const labels = useLedgerLabels();
  const hitIsInArguments = row.hit !== null && row.preview.includes(row.hit.replace(/^…/, "").slice(0, 40));
  const result = row.hit === null || hitIsInArguments ? row.result : row.hit;
  return (
    <span class="row-call">
      <span
        class="row-arguments"
        data-yields={
          (firstHit(result ?? "", pattern) >= 0 && firstHit(row.preview, pattern) < 0) || undefined
        }
      >
        <Arguments text={hitIsInArguments ? (row.hit ?? "") : row.preview} query={query} />
      </span>
      {result !== null && (
        <span class="row-result" data-empty={!result || undefined}>
          <span class="row-arrow">{result === row.result ? " → " : " ⋯ "}</span>
          <Preview text={result || labels.emptyResult} query={result && query} />
        </span>
      )}
    </span>
  );
}

/** A narrow ledger has room for one argument, and none for its name. */
function Arguments({ text, query }: { text: string; query: string }) {
  const first = firstHit(text, useHitPattern(query)) < 0 && firstArgument(text);
  if (!first) return <Preview text={text} query={query} />;
  return (
    <>
      <span class="row-syntax">{first.before}</span>
      {first.text}
      <span class={first.hasOthers ? "row-others" : undefined}>
        <span class="row-syntax">{first.after}</span>
      </span>
    </>
  );
}

function MessageText({ row, query }: { row: Row; query: string }) {
  const labels = useLedgerLabels();
  const of = row.hit === null ? row.preview_of : null;
  const isMarkdown = !query && of !== "failure" && (row.kind === "assistant" || row.kind === "compaction");
  const text = row.hit ?? (isMarkdown ? withoutMarkdown(row.preview) : row.preview);
  const lead = of === "calls" ? labels.onlyCalled : of === "reasoning" ? labels.reasoning : null;
  return (
    <span class="row-text" data-of={text ? of : "nothing"}>
      {lead && <span class="row-lead">{lead} </span>}
      {text ? <Preview text={text} query={query} /> : row.status === "ok" && labels.noText}
    </span>
  );
}

function firstHit(text: string, pattern: RegExp | null): number {
  return pattern ? text.search(pattern) : -1;
}

/** A narrow ledger drops most of what comes before the first hit, which would push it out of sight. */
function Preview({ text, query }: { text: string; query: string }) {
  const before = [...text.slice(0, Math.max(0, firstHit(text, useHitPattern(query))))];
  const far = before.length > 2 * KEPT_BEFORE_HIT ? before.slice(0, -KEPT_BEFORE_HIT).join("") : null;
  return (
    <>
      {far && (
        <span class="row-far">
          <span>{far}</span>
        </span>
      )}
      <Marked text={text.slice(far?.length)} query={query} />
    </>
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
