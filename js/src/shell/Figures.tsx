import { useBranchLabels } from "../common/branchLabels";
import { type Bounded, useBounded, useCostLabels } from "../common/costLabels";
import { ABOUT, formatCompact, formatCount, formatDuration } from "../common/format";
import { useCommonLabels } from "../common/labels";
import type { AgentInfo, Frame, Totals } from "../source/protocol";
import { useShellLabels } from "./labels";

interface FigureProps {
  value: number | null;
  name: string;
  format?: (value: number) => string;
  /** For the tooltip. */
  exact?: (value: number) => string;
  /** Why the figure is not exact. */
  doubt?: false | string;
  /** Of a lower bound. */
  estimate?: number | null;
  /** What it counts. */
  note?: string;
}

function Figure(props: FigureProps) {
  const { value, name, format = formatCount, exact = format, doubt, estimate = null, note } = props;
  const { notRecorded } = useCommonLabels();
  const { count } = useBounded();
  const figure = (as: typeof format) =>
    value === null ? null : count(value, estimate, as, doubt ? ABOUT : "");
  const [shown, whole] = [figure(format), figure(exact)];
  const title = `${name}: ${whole ? [whole.words, note, doubt].filter(Boolean).join("\n") : notRecorded}`;
  return (
    <span class="strip-figure" title={title} data-inexact={Boolean(doubt) || undefined}>
      {shown ? (
        <Amount of={shown} unit={name} />
      ) : (
        <>
          <b>–</b> {name}
        </>
      )}
    </span>
  );
}

/** "≥ 8 out (about 410)". A lower bound is read out in words. */
export function Amount({ of: { least, about, brief, words }, unit }: { of: Bounded; unit?: string }) {
  const { aside } = useCostLabels();
  const content = (
    <>
      <b>{least}</b>
      {unit && ` ${unit}`}
      {about && aside(about)}
    </>
  );
  if (brief === words) return content;
  return (
    <span role="img" aria-label={unit ? `${unit}: ${words}` : words}>
      {content}
    </span>
  );
}

function Unrecorded({ what }: { what: string }) {
  return <span class="strip-figure">{useShellLabels().unrecorded(what)}</span>;
}

/** Whether none of the agents shown can give a count. */
function lacks({ agents, controls }: Frame, count: AgentInfo["unknown"][number]): boolean {
  const shown = agents.filter(({ id }) => controls.agent === "all" || controls.agent === id);
  return shown.length > 0 && shown.every(({ unknown }) => unknown.includes(count));
}

/** The totals of what the filters leave. */
export function Figures({ frame }: { frame: Frame }) {
  const labels = useShellLabels();
  const common = useCommonLabels();
  const { totals } = frame;
  const { input_tokens, output_tokens } = totals.usage;
  const lacksRequests = lacks(frame, "requests");
  const lacksTokens =
    input_tokens === null && output_tokens === null && (lacksRequests || totals.requests > 0);
  const tokens = { format: formatCompact, exact: formatCount };
  const callTimes = { format: formatDuration, doubt: totals.tools_are_estimated && common.estimatedTimes };
  const costs = useCostLabels();
  const { sum_kind } = totals;
  const guessed = sum_kind === "estimate" && costs.guessed;
  const least = (count: number | null) => (sum_kind === "partial sum" ? count : null);
  return (
    <>
      <span class="strip-group">
        <Figure value={totals.turns} name={labels.turnCount(totals.turns)} />
        {lacksRequests ? (
          <Unrecorded what={labels.requests} />
        ) : (
          <Figure value={totals.requests} name={labels.requestCount(totals.requests)} />
        )}
        {lacks(frame, "tool_calls") ? (
          <Unrecorded what={labels.toolCalls} />
        ) : (
          <Figure value={totals.tool_calls} name={labels.toolCallCount(totals.tool_calls)} />
        )}
        {(totals.tool_calls > 0 || frame.controls.failures_only) && lacks(frame, "tool_errors") && (
          <Unrecorded what={labels.toolFailures} />
        )}
      </span>
      <span class="strip-group">
        <Figure
          value={totals.model_ms}
          name={labels.modelTime}
          format={formatDuration}
          doubt={totals.model_is_estimated && common.estimatedTimes}
        />
        <Figure value={totals.tool_ms} name={labels.toolTime} note={labels.toolTimeNote} {...callTimes} />
        {/* Less is only the starting of sub-agents in the background. */}
        {totals.delegated_ms >= 1000 && (
          <Figure
            value={totals.delegated_ms}
            name={labels.delegatedTime}
            note={labels.delegatedTimeNote}
            {...callTimes}
          />
        )}
      </span>
      {lacksTokens ? (
        <Unrecorded what={labels.usage} />
      ) : (
        <span class="strip-group">
          <Figure
            value={input_tokens}
            name={`${labels.tokens} ${labels.tokensIn}`}
            doubt={guessed}
            estimate={least(input_tokens)}
            {...tokens}
          />
          <Figure
            value={output_tokens}
            name={labels.tokensOut}
            doubt={(totals.lower_bounds > 0 && labels.lowerBounds(totals.lower_bounds)) || guessed}
            estimate={totals.output_estimate ?? least(output_tokens)}
            {...tokens}
          />
          <Figure value={totals.cache_hit_rate} name={labels.cacheHits} format={formatShare} />
          {sum_kind && (
            <span class="strip-figure" title={costs.sumNote} data-inexact>
              ({costs.sumKind[sum_kind]})
            </span>
          )}
        </span>
      )}
    </>
  );
}

/** What other branches add to the totals: tokens where they are known, and otherwise records. */
export function Elsewhere({ totals }: { totals: Totals }) {
  const labels = useShellLabels();
  const branches = useBranchLabels();
  const { input_tokens: input, output_tokens: output } = totals.usage;
  const { count } = useBounded();
  const estimate = totals.output_estimate;
  const exact = [
    `${formatCount(totals.records)} ${labels.recordCount(totals.records)}`,
    totals.requests > 0 && `${formatCount(totals.requests)} ${labels.requestCount(totals.requests)}`,
    input !== null && `${formatCount(input)} ${labels.tokens} ${labels.tokensIn}`,
    output !== null && `${count(output, estimate).brief} ${labels.tokensOut}`,
  ].filter(Boolean);
  const prompts = input ?? 0;
  const [figure, name] =
    input === null && output === null
      ? [count(totals.records, null), labels.recordCount(totals.records)]
      : [
          count(prompts + (output ?? 0), estimate === null ? null : prompts + estimate, formatCompact),
          labels.moreTokens,
        ];
  return (
    <span class="strip-figure" title={`${exact.join(" · ")}\n${branches.elsewhereNote}`}>
      <Amount of={figure} unit={`${name} ${branches.elsewhere}`} />
    </span>
  );
}

/** Never rounds a part to none or to all. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.01) return "<1%";
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
}
