import { formatExactDuration } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import type { Detail } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Attempts } from "../parts/Attempts";
import { CostTable } from "../parts/Cost";
import { Fact, Facts, Figures, ifRecorded, NotRecorded } from "../parts/Facts";
import { Related } from "../parts/Links";
import { Absence, FailureNotice, LoadAllNotice } from "../parts/Notices";
import { Section } from "../parts/Section";
import { DurationFigure, EstimateNotice, IntervalFacts, PhaseBar, signOf } from "../parts/Timing";
import { ThroughputFact, UsageFigures, UsageTable } from "../parts/Usage";
import { Payload } from "../payload/Payload";

export function RequestSummary({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const { request } = detail;
  if (!request) return <NotRecorded />;
  const { attempts } = request;
  const causes = new Set(attempts.map(({ failure }) => failure?.message ?? failure?.code).filter(Boolean));
  return (
    <>
      <Figures>
        <DurationFigure detail={detail} />
        <UsageFigures request={request} />
      </Figures>
      <FailureNotice failure={detail.failure} />
      <PhaseBar request={request} />
      <Facts>
        <Fact name={labels.status} value={common.status[detail.status]} />
        {attempts.length > 1 && (
          <Fact name={labels.attempts} value={attempts.length} note={[...causes].join("; ")} />
        )}
        {request.purpose !== "generate" && (
          <Fact name={labels.purpose} value={labels.purposes[request.purpose]} />
        )}
        <Fact name={labels.provider} value={request.provider} />
        <Fact name={labels.model} value={request.model} />
        <Fact name={labels.stopReason} value={request.stop_reason} />
      </Facts>
      <Related detail={detail} />
    </>
  );
}

export function RequestOptions({ detail: { request } }: { detail: Detail }) {
  const labels = useLabels();
  return request?.options ? (
    <Payload title={labels.tab.options} text={request.options} as="data" />
  ) : (
    <Section title={labels.tab.options}>
      <Absence state={request?.options_state ?? "unavailable"} />
    </Section>
  );
}

export function RequestUsage({ detail: { request } }: { detail: Detail }) {
  const labels = useLabels();
  const { whole } = useEntity().source.current.frame.history;
  if (!request) return <NotRecorded />;
  return (
    <>
      <UsageTable request={request} />
      {whole ? (
        <p class="inspector-note">{labels.cumulativeNote}</p>
      ) : (
        <LoadAllNotice text={`${labels.cumulativeNote} ${labels.cumulativePartial}`} />
      )}
      <CostTable request={request} />
    </>
  );
}

export function RequestTiming({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const { request } = detail;
  if (!request) return <NotRecorded />;
  const sign = signOf(detail);
  const length = (ms: number) => sign + formatExactDuration(ms);
  return (
    <>
      <PhaseBar request={request} />
      <Facts>
        <IntervalFacts interval={detail} sign={sign} />
        <Fact name={labels.ttft} value={ifRecorded(request.ttft_ms, length)} />
        <Fact name={labels.decoding} value={ifRecorded(request.decode_ms, length)} />
        <ThroughputFact request={request} sign={sign} />
      </Facts>
      <EstimateNotice detail={detail} />
      {request.attempts.length > 1 && request.ttft_ms !== null && (
        <p class="inspector-note">{labels.ttftNote}</p>
      )}
      <Attempts attempts={request.attempts} whole={detail} />
    </>
  );
}
