/** What each kind of line shows. */

import type { ComponentChildren } from "preact";
import { type Bounded, useBounded } from "../common/costLabels";
import { ABOUT, formatCompact, formatCount, formatDollars, timeParts } from "../common/format";
import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import { useCommonLabels } from "../common/labels";
import { Marked } from "../common/Marked";
import { useSettings } from "../common/settings";
import { useAdvice } from "../shell/findings/advice";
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
  column: Column | "tick" | "sessions" | "saving";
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

function SumCells({ sums, frame, scoreNote }: { sums: Sums; frame: Frame; scoreNote?: string }) {
  const { count } = useBounded();
  const { input_tokens: input, output_tokens: output, output_estimate, findings, score } = sums;
  const tokens = (input ?? 0) + (output ?? 0);
  const estimate = output_estimate === null ? null : (input ?? 0) + output_estimate;
  return (
    <>
      {input === null && output === null ? (
        <Cell column="tokens" />
      ) : (
        <Figure
          column="tokens"
          shown={count(tokens, estimate, formatCompact)}
          exact={count(tokens, estimate)}
        />
      )}
      <CostCell cost={sums.cost} />
      <Cell column="findings">
        <span class={findings ? "sessions-count" : "muted"}>{formatCount(findings)}</span>
      </Cell>
      {frame.columns.includes("score") && (
        <Cell column="score" title={scoreNote}>
          {score === null ? null : formatCount(score)}
        </Cell>
      )}
    </>
  );
}

interface SessionProps {
  line: SessionLine;
  frame: Frame;
  isTicked: boolean;
  onTick(): void;
}

export function SessionCells({ line, frame, isTicked, onTick }: SessionProps) {
  const labels = useLabels();
  const { tz } = useSettings();
  const start = line.start === null ? null : timeParts(line.start, tz);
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
          <Marked text={line.title || line.session} query={frame.controls.query} />
        </span>
        {line.hits > 0 && <small>{labels.matches(line.hits)}</small>}
        {line.is_part && <small title={labels.partNote}>{labels.part}</small>}
      </Cell>
      <Cell column="start">{start && `${start.date} ${start.clock.slice(0, 5)}`}</Cell>
      {(["project", "branch", "task"] as const).map(
        (name) =>
          frame.columns.includes(name) && (
            <Cell key={name} column={name} title={name === "project" ? line.cwd : line[name]}>
              {line[name] && <bdi>{line[name]}</bdi>}
            </Cell>
          ),
      )}
      <Duration ms={line.duration_ms} />
      <SumCells sums={line.sums} frame={frame} />
    </>
  );
}

export function GroupCells({ line, frame }: { line: GroupLine; frame: Frame }) {
  const labels = useLabels();
  const { notRecorded } = useCommonLabels();
  return (
    <>
      <Cell column="title" isOpen={line.is_open} title={line.name}>
        <span class={line.name === null ? "muted" : undefined}>{line.name ?? notRecorded}</span>
        <small>{labels.sessionCount(line.sessions)}</small>
      </Cell>
      <SumCells sums={line.sums} frame={frame} scoreNote={labels.meanScore} />
    </>
  );
}

export function HitCells({ line, frame }: { line: HitLine; frame: Frame }) {
  return (
    <Cell column="title">
      <KindTag kind={line.kind} />
      {line.name && <b class="mono">{line.name}</b>}
      <span>
        <Marked text={line.snippet} query={frame.controls.query} />
      </span>
    </Cell>
  );
}

export function CauseCells({ line }: { line: CauseLine }) {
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
          <p>{useAdvice()[line.advice]}</p>
        </div>
      </Cell>
      <Cell column="sessions">{formatCount(line.sessions)}</Cell>
      <Duration ms={line.time_ms} />
      <CostCell cost={line.cost} />
      <Cell column="saving">{line.saving_usd ? ABOUT + formatDollars(line.saving_usd) : null}</Cell>
    </>
  );
}

export function FindingCells({ line }: { line: FindingLine }) {
  const title = line.session_title || line.session;
  return (
    <>
      <Cell column="title" title={`${title}\n${line.title}`}>
        <span>{title}</span>
        <span class="muted">{line.title}</span>
      </Cell>
      <Duration ms={line.time_ms} />
      <CostCell cost={line.cost} />
      <Cell column="saving">{line.saving_usd ? ABOUT + formatDollars(line.saving_usd) : null}</Cell>
    </>
  );
}
