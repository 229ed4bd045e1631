/** What each kind of line shows. */

import type { ComponentChildren } from "preact";
import { type Bounded, useBounded } from "../common/costLabels";
import { ABOUT, formatCompact, formatCount, formatDollars, timeParts } from "../common/format";
import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import { useCommonLabels } from "../common/labels";
import { Marked } from "../common/Marked";
import { useTidied } from "../common/Preview";
import { withoutMarkdown } from "../common/prose";
import { useSettings } from "../common/settings";
import { formatScore, Score } from "../shell/Evaluation";
import { formatShare } from "../shell/Figures";
import { useFindingLabels } from "../shell/findings/labels";
import { useLabels } from "./labels";
import type {
  CauseLine,
  Column,
  Cost,
  FindingLine,
  Frame,
  GroupLine,
  HitLine,
  SessionLine,
  Sums,
} from "./protocol";

interface CellProps {
  column: Column | "tick" | "sessions" | "saving" | "pair";
  title?: string | null;
  isOpen?: boolean;
  children?: ComponentChildren;
}

function Cell({ column, title, isOpen, children }: CellProps) {
  return (
    <div role="gridcell" data-column={column} title={title ?? undefined} aria-expanded={isOpen}>
      {isOpen !== undefined && <Icon name={isOpen ? "down" : "right"} />}
      {children ?? <span class="muted">–</span>}
    </div>
  );
}

function Figure({ column, shown, exact }: { column: Column; shown: Bounded | null; exact?: Bounded }) {
  return (
    <Cell column={column} title={(exact ?? shown)?.words}>
      {shown?.least}
    </Cell>
  );
}

function CostCell({ cost }: { cost: Cost | null }) {
  const { dollars } = useBounded();
  return <Figure column="cost_usd" shown={cost && dollars(cost.usd, cost.estimate, ABOUT)} />;
}

function Duration({ ms }: { ms: number | null }) {
  const { duration } = useFindingLabels();
  return <Cell column="duration_ms">{ms === null ? null : duration(ms)}</Cell>;
}

function TokensCell({
  sums: { input_tokens: input, output_tokens: output, output_estimate, tokens_are_estimated },
}: {
  sums: Sums;
}) {
  const { count } = useBounded();
  if (input === null && output === null) return <Cell column="tokens" />;
  const tokens = (input ?? 0) + (output ?? 0);
  const estimate = output_estimate === null ? null : (input ?? 0) + output_estimate;
  const sign = tokens_are_estimated ? ABOUT : "";
  return (
    <Figure
      column="tokens"
      shown={count(tokens, estimate, formatCompact, sign)}
      exact={count(tokens, estimate, formatCount, sign)}
    />
  );
}

function SumCells({ sums, frame: { columns } }: { sums: Sums; frame: Frame }) {
  return (
    <>
      {(["requests", "tool_calls"] as const).map(
        (name) =>
          columns.includes(name) && (
            <Cell key={name} column={name}>
              {sums[name] === null ? null : formatCount(sums[name])}
            </Cell>
          ),
      )}
      {columns.includes("tokens") && <TokensCell sums={sums} />}
      {columns.includes("cost_usd") && <CostCell cost={sums.cost} />}
      <Cell column="findings">
        <span class={sums.findings ? "sessions-count" : "muted"}>{formatCount(sums.findings)}</span>
      </Cell>
    </>
  );
}

function RateCell({ sums: { score, passed, judged } }: { sums: Sums }) {
  const labels = useLabels();
  if (score === null) return <Cell column="score" />;
  const mean = `${labels.meanScore}: ${formatScore(score)}`;
  if (judged === 0)
    return (
      <Cell column="score" title={mean}>
        {formatScore(score)}
      </Cell>
    );
  return (
    <Cell column="score" title={`${labels.passRate}: ${labels.passedOf(passed, judged)}\n${mean}`}>
      <span class="sessions-rate" style={{ "--share": passed / judged }}>
        {formatShare(passed / judged)}
      </span>
    </Cell>
  );
}

function StakeCells({ line, frame }: { line: CauseLine | FindingLine; frame: Frame }) {
  return (
    <>
      {frame.cause_columns.includes("duration_ms") && <Duration ms={line.time_ms} />}
      {frame.cause_columns.includes("cost_usd") && (
        <>
          <CostCell cost={line.cost} />
          <Cell column="saving">{line.saving_usd ? ABOUT + formatDollars(line.saving_usd) : null}</Cell>
        </>
      )}
    </>
  );
}

interface SessionProps {
  line: SessionLine;
  frame: Frame;
  isTicked: boolean;
  onTick(): void;
  onPair(): void;
}

export function SessionCells({ line, frame, isTicked, onTick, onPair }: SessionProps) {
  const labels = useLabels();
  const { tz } = useSettings();
  const tidied = useTidied(frame.controls.query);
  const start = line.start === null ? null : timeParts(line.start, tz);
  const texts = { ...line, start: start && `${start.date} ${start.clock.slice(0, 5)}` };
  const { score, passed, judged } = line.sums;
  return (
    <>
      <Cell column="tick">
        <label title={labels.tick} onClick={(event) => event.stopPropagation()}>
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label={labels.tick}
            checked={isTicked}
            onChange={onTick}
          />
        </label>
      </Cell>
      <Cell column="title" title={[line.title, line.session].filter(Boolean).join("\n")}>
        <span class={line.title ? undefined : "mono muted"}>
          <Marked text={tidied(line.title || line.session, withoutMarkdown)} query={frame.controls.query} />
        </span>
        {line.hits > 0 && <small>{labels.matches(line.hits)}</small>}
        {line.is_part && <small title={labels.partNote}>{labels.part}</small>}
      </Cell>
      {(["task", "start", "project", "branch"] as const).map(
        (name) =>
          frame.columns.includes(name) && (
            <Cell key={name} column={name} title={name === "project" ? line.cwd : texts[name]}>
              {name === "start"
                ? start && [start.date, <span key="clock"> {start.clock.slice(0, 5)}</span>]
                : texts[name] && <bdi>{texts[name]}</bdi>}
            </Cell>
          ),
      )}
      {frame.columns.includes("duration_ms") && <Duration ms={line.duration_ms} />}
      <SumCells sums={line.sums} frame={frame} />
      {frame.columns.includes("score") && (
        <Cell column="score">
          {score === null ? null : <Score value={score} passed={judged ? passed > 0 : null} />}
        </Cell>
      )}
      {frame.has_pairs && (
        <Cell column="pair">
          {line.passing !== null && (
            <button
              type="button"
              class="link"
              tabIndex={-1}
              title={`${labels.besideNote} (P)`}
              aria-label={labels.beside}
              aria-keyshortcuts="P"
              onClick={onPair}
            >
              <Icon name="beside" />
              <span>{labels.beside}</span>
              <kbd>P</kbd>
            </button>
          )}
        </Cell>
      )}
    </>
  );
}

export function GroupCells({ line, frame }: { line: GroupLine; frame: Frame }) {
  const labels = useLabels();
  const { notRecorded } = useCommonLabels();
  const name =
    line.name !== null && frame.controls.group_by === "score"
      ? `${labels.column.score} ${line.name}`
      : line.name;
  return (
    <>
      <Cell column="title" isOpen={line.is_open} title={line.name}>
        <span class={line.name === null ? "muted" : undefined}>{name ?? notRecorded}</span>
        <small>{labels.sessionCount(line.sessions)}</small>
      </Cell>
      <SumCells sums={line.sums} frame={frame} />
      {frame.columns.includes("score") && <RateCell sums={line.sums} />}
      {frame.has_pairs && (
        <Cell column="pair">
          {line.sums.judged > 0 && <small>{labels.passedOf(line.sums.passed, line.sums.judged)}</small>}
        </Cell>
      )}
    </>
  );
}

export function HitCells({ line, frame }: { line: HitLine; frame: Frame }) {
  const tidied = useTidied(frame.controls.query);
  const isCall = ["tool", "mcp", "subtool"].includes(line.kind);
  return (
    <Cell column="title">
      <KindTag kind={line.kind} />
      {line.name && <b class="mono">{line.name}</b>}
      <span>
        <Marked
          text={isCall ? line.snippet : tidied(line.snippet, withoutMarkdown)}
          query={frame.controls.query}
        />
      </span>
    </Cell>
  );
}

export function CauseCells({ line, frame }: { line: CauseLine; frame: Frame }) {
  const labels = useFindingLabels();
  const { kind, topic } = line;
  const reason = kind === "cache_miss" && (labels.reason[topic ?? ""] ?? labels.noReason);
  return (
    <>
      <Cell column="title" isOpen={line.is_open}>
        <div class="sessions-cause">
          <p title={topic ?? undefined}>
            <b>{labels.kind[kind]}</b>
            {reason ? (
              <span>{reason}</span>
            ) : (
              topic && <span class="mono">{topic.split(/[\\/]/).slice(-3).join("/")}</span>
            )}
          </p>
          <p>{line.advice}</p>
        </div>
      </Cell>
      <Cell column="sessions">{formatCount(line.sessions)}</Cell>
      <StakeCells line={line} frame={frame} />
    </>
  );
}

export function FindingCells({ line, frame }: { line: FindingLine; frame: Frame }) {
  const title = line.session_title || line.session;
  return (
    <>
      <Cell column="title" title={`${title}\n${line.title}`}>
        <span>{withoutMarkdown(title)}</span>
        <span class="muted">{line.title}</span>
      </Cell>
      <StakeCells line={line} frame={frame} />
    </>
  );
}
