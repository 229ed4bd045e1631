import { formatExactDuration } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import type { Detail } from "../../source/protocol";
import { useLabels } from "../labels";
import { Attachments } from "../parts/Attachments";
import { Fact, Facts, Figures } from "../parts/Facts";
import { Related } from "../parts/Links";
import { Absence, FailureNotice } from "../parts/Notices";
import { Schema } from "../parts/Schema";
import { Section } from "../parts/Section";
import { DurationFigure, EstimateNotice, IntervalFacts, StartFigure, signOf } from "../parts/Timing";
import { Payload } from "../payload/Payload";

export function ToolSummary({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const isInDoubt = detail.status === "ok" && detail.agent.unknown.includes("tool_errors");
  return (
    <>
      <Figures>
        <Fact name={labels.status} value={isInDoubt ? null : common.status[detail.status]} />
        <DurationFigure detail={detail} />
        <StartFigure detail={detail} />
      </Figures>
      <FailureNotice failure={detail.failure} />
      <Payload title={labels.tab.payload} text={detail.call?.arguments ?? null} as="data" brief />
      <Result detail={detail} brief />
      <Progress detail={detail} brief />
      <Related detail={detail} />
    </>
  );
}

export function ToolPayload({ detail }: { detail: Detail }) {
  const labels = useLabels();
  return (
    <>
      <Payload title={labels.tab.payload} text={detail.call?.arguments ?? null} as="data" />
      <Facts>
        <Fact name={labels.callId} value={detail.call?.call_id ?? null} />
      </Facts>
    </>
  );
}

export function ToolResult({ detail }: { detail: Detail }) {
  const labels = useLabels();
  return (
    <>
      <FailureNotice failure={detail.failure} />
      <Result detail={detail} />
      <Progress detail={detail} />
      {detail.call?.meta && <Payload title={labels.meta} text={detail.call.meta} as="data" brief />}
    </>
  );
}

function Result({ detail, brief }: { detail: Detail; brief?: boolean }) {
  const labels = useLabels();
  const result = detail.call?.result ?? null;
  const hasAttachments = detail.images.length > 0 || detail.other !== null;
  if (!result && detail.status === "unfinished")
    return <p class="inspector-notice">{labels.unfinishedCall}</p>;
  return (
    <>
      {(result || !hasAttachments) && (
        <Payload title={labels.tab.result} text={result} as="data" brief={brief} />
      )}
      <Attachments detail={detail} />
    </>
  );
}

function Progress({ detail: { call }, brief }: { detail: Detail; brief?: boolean }) {
  const labels = useLabels();
  return call?.progress ? (
    <Payload title={labels.progress} text={call.progress} as="plain" brief={brief} />
  ) : null;
}

export function ToolSchemaTab({ detail: { call } }: { detail: Detail }) {
  const labels = useLabels();
  return call?.schema ? (
    <Schema schema={call.schema} />
  ) : (
    <Section title={labels.tab.schema}>
      <Absence state={call?.schema_state === "not_loaded" ? "not_loaded" : "unavailable"} />
    </Section>
  );
}

export function ToolTiming({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const wait = detail.call?.wait_ms ?? null;
  const process = { start: detail.call?.process_start ?? null, end: detail.call?.process_end ?? null };
  return (
    <>
      <Facts>
        {wait !== null && (
          <Fact name={labels.approvalWait} value={signOf(detail) + formatExactDuration(wait)} />
        )}
        <IntervalFacts interval={detail} sign={signOf(detail)} />
      </Facts>
      <EstimateNotice detail={detail} />
      {(process.start !== null || process.end !== null) && (
        <Section title={labels.process}>
          <Facts>
            <IntervalFacts interval={process} />
          </Facts>
        </Section>
      )}
    </>
  );
}
