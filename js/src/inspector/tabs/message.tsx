import { agentName, formatTime } from "../../common/format";
import { useCommonLabels } from "../../common/labels";
import { useSettings } from "../../common/settings";
import type { Detail } from "../../source/protocol";
import { useLabels } from "../labels";
import { Attachments } from "../parts/Attachments";
import { DeclaredCalls } from "../parts/DeclaredCalls";
import { Fact, Facts, Figures, ifRecorded } from "../parts/Facts";
import { Related } from "../parts/Links";
import { FailureNotice } from "../parts/Notices";
import { Section } from "../parts/Section";
import { DurationFigure, StartFigure } from "../parts/Timing";
import { UsageFigures } from "../parts/Usage";
import { Payload } from "../payload/Payload";

export function MessageSummary({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const calls = detail.message?.calls ?? [];
  const producer = detail.message?.producer;
  return (
    <>
      {detail.kind === "assistant" ? (
        <Figures>
          <DurationFigure detail={detail} />
          {detail.request ? (
            <UsageFigures request={detail.request} />
          ) : (
            <Fact name={labels.tokens} value={null} />
          )}
        </Figures>
      ) : (
        <Figures>
          <StartFigure detail={detail} />
          {producer && <Fact name={labels.producer} value={producer} />}
        </Figures>
      )}
      <FailureNotice failure={detail.failure} />
      <Texts detail={detail} as="markdown" brief />
      <Attachments detail={detail} />
      <DeclaredCalls calls={calls} />
      <Related detail={detail} except={new Set(calls.map((call) => call.link?.key))} />
    </>
  );
}

export function MessageRendered({ detail }: { detail: Detail }) {
  return (
    <>
      <Texts detail={detail} as="markdown" />
      <Attachments detail={detail} />
    </>
  );
}

export function MessageSource({ detail }: { detail: Detail }) {
  return <Texts detail={detail} as="plain" />;
}

function Texts({ detail, as, brief }: { detail: Detail; as: "markdown" | "plain"; brief?: boolean }) {
  const labels = useLabels();
  const { text, reasoning } = detail.message ?? {};
  const replyStatus = detail.kind === "assistant" ? detail.status : "ok";
  const whole = detail.kind === "thinking" ? labels.reasoning : labels.text;
  const title = replyStatus === "unfinished" ? labels.textSoFar : whole;
  return (
    <>
      {replyStatus === "unfinished" && <p class="inspector-notice">{labels.unfinishedReply}</p>}
      {replyStatus === "cancelled" && <p class="inspector-notice">{labels.cancelledReply}</p>}
      {text && <Payload title={title} text={text} as={as} brief={brief} />}
      {reasoning && <Payload title={labels.reasoning} text={reasoning} as={as} brief={brief} />}
      {!text && !reasoning && !brief && <p class="inspector-absent">{labels.noText}</p>}
    </>
  );
}

export function MessageOrigin({ detail }: { detail: Detail }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const { tz } = useSettings();
  const { producer = null, provider = null, model = null, stop_reason = null } = detail.message ?? {};
  const isReply = detail.kind === "assistant";
  return (
    <>
      <Facts>
        <Fact name={labels.producer} value={producer} />
        {(isReply || provider !== null) && <Fact name={labels.provider} value={provider} />}
        {(isReply || model !== null) && <Fact name={labels.model} value={model} />}
        {isReply && <Fact name={labels.stopReason} value={stop_reason} />}
        <Fact name={labels.started} value={ifRecorded(detail.start, (ms) => formatTime(ms, tz))} />
      </Facts>
      <Section title={labels.hierarchy}>
        <Facts>
          <Fact name={labels.agent} value={agentName(detail.agent, common.mainAgent)} />
          {detail.run !== null && <Fact name={labels.run} value={detail.run} />}
          <Fact name={labels.turn} value={detail.turn} />
          <Fact name={labels.step} value={detail.step} />
          <Fact name={labels.seq} value={detail.seq} />
          <Fact name={labels.key} value={detail.key} />
        </Facts>
      </Section>
      <Related detail={detail} />
    </>
  );
}
