import { useMemo } from "preact/hooks";
import { formatDuration, formatExactDuration } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import { useHitPattern } from "../../common/Marked";
import type { Call, Detail, PieceRole, Text } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Attachments } from "../parts/Attachments";
import { Fact, Facts, Figures } from "../parts/Facts";
import { Related } from "../parts/Links";
import { Absence, FailureNotice } from "../parts/Notices";
import { PieceView } from "../parts/Pieces";
import { usePieceLabels } from "../parts/pieceLabels";
import { Schema } from "../parts/Schema";
import { Section } from "../parts/Section";
import { DurationFigure, EstimateNotice, IntervalFacts, StartFigure, signOf } from "../parts/Timing";
import { hasHit } from "../payload/hits";
import { Payload } from "../payload/Payload";

export function ToolSummary({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const pieceLabels = usePieceLabels();
  const { pieces = [], exit_code = null, wait_ms = null } = detail.call ?? {};
  const isInDoubt = detail.status === "ok" && detail.agent.unknown.includes("tool_errors");
  const isUndone = detail.status === "error" || detail.status === "cancelled";
  const drawOwn = {
    arguments: <Payload title={labels.tab.payload} text={detail.call?.arguments ?? null} as="data" brief />,
    result: (
      <Result
        detail={detail}
        title={pieces.some(({ role }) => role === "command") ? pieceLabels.output : undefined}
        brief="tall"
      />
    ),
  };
  const hasResult = pieces.some(({ role }) => role === "result");
  const missed = useMissedHit(detail.call);
  return (
    <>
      <Figures>
        <Fact name={labels.status} value={isInDoubt ? null : common.status[detail.status]} />
        {exit_code !== null && <Fact name={pieceLabels.exitCode} value={exit_code} />}
        <DurationFigure detail={detail} />
        {wait_ms !== null && (
          <Fact name={labels.approvalWait} value={signOf(detail) + formatDuration(wait_ms)} />
        )}
        <StartFigure detail={detail} />
      </Figures>
      {!repeatsExitCode(detail) && <FailureNotice failure={detail.failure} />}
      {pieces.map((piece) =>
        piece.role === "arguments" || piece.role === "result" ? (
          drawOwn[piece.role]
        ) : (
          <PieceView piece={piece} isUndone={isUndone} />
        ),
      )}
      {missed && drawOwn[missed]}
      {!hasResult && missed !== "result" && <Attachments detail={detail} />}
      <Progress detail={detail} brief />
      <Related detail={detail} />
    </>
  );
}

function repeatsExitCode({ failure, call }: Detail): boolean {
  return !failure?.code && failure?.message === `exit code ${call?.exit_code}`;
}

/** Which of a call's own texts holds a search hit that its pieces leave out. */
function useMissedHit(call: Call | null) {
  const pattern = useHitPattern(useEntity().query);
  return useMemo(() => {
    if (!call || !pattern) return undefined;
    const isOwn = (role: PieceRole) => role === "arguments" || role === "result";
    const texts = call.pieces.map(({ role, text }) => (isOwn(role) ? call[role] : text));
    const others = call.pieces.flatMap(({ label, items }) => [
      label,
      ...items.flatMap(({ text, note }) => [text, note]),
    ]);
    if ([...texts.map((text) => text?.text), ...others].some((text) => text && hasHit(text, pattern)))
      return undefined;
    const mayHold = (text: Text | null) =>
      text &&
      !texts.includes(text) &&
      (hasHit(text.text, pattern) || (text.clipped && !texts.some((each) => each?.clipped)));
    return (["arguments", "result"] as const).find((name) => mayHold(call[name]));
  }, [call, pattern]);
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

function Result({ detail, title, brief }: { detail: Detail; title?: string | undefined; brief?: "tall" }) {
  const labels = useLabels();
  const result = detail.call?.result ?? null;
  const hasAttachments = detail.images.length > 0 || detail.other !== null;
  if (!result && detail.status === "unfinished")
    return <p class="inspector-notice">{labels.unfinishedCall}</p>;
  return (
    <>
      {(result || !hasAttachments) && (
        <Payload title={title ?? labels.tab.result} text={result} as="data" brief={brief} />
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
