import type { ComponentChildren } from "preact";
import { agentName, formatTime, timeParts } from "../common/format";
import { useCommonLabels } from "../common/labels";
import { withoutMarkdown } from "../common/prose";
import { useSettings } from "../common/settings";
import { DiffView } from "../inspector/payload/DiffView";
import type { Frame, Touch } from "../source/protocol";
import { Counts } from "./Counts";
import { sumsOf } from "./files";
import { useChangesLabels } from "./labels";
import type { Diff } from "./useDiffs";

const [LINE_PX, FRAME_PX] = [18, 42];
const [CONTEXT_LINES, MOST_GUESSED_LINES] = [6, 800];

interface Props {
  touch: Touch;
  /** Undefined while it is on its way. */
  diff: Diff | undefined;
  frame: Frame;
  /** Without it, the entry is for paper. */
  onOpen?(key: string): void;
  children?: ComponentChildren;
}

export function guessedHeight(touch: Touch): number {
  return FRAME_PX + guessedDiff(touch);
}

function guessedDiff({ kind, added, removed }: Touch): number {
  const lines = (added ?? 0) + (removed ?? 0) + (kind === "modify" ? CONTEXT_LINES : 0);
  return kind === "read" ? 0 : Math.min(lines, MOST_GUESSED_LINES) * LINE_PX + 11;
}

/** One call's edit or read of a file. */
export function Entry({ touch, diff, frame: { controls, agents }, onOpen, children }: Props) {
  const labels = useChangesLabels();
  const common = useCommonLabels();
  const { tz } = useSettings();
  const { key, kind, turn, start, file } = touch;
  const { prompt, hunks } = diff ?? {};
  const agent = controls.agent === "all" && agents.find(({ id, parent }) => id === touch.agent && parent);
  const turnName = turn !== null && (prompt || turn >= 0) && <span>{common.turn(turn)}</span>;
  const isLasting = kind === "create" || kind === "delete";
  return (
    <div class="changes-entry" data-key={diff && key} aria-busy={!diff}>
      <div class="changes-card" aria-current={(onOpen && key === controls.selected) || undefined}>
        <div class="changes-call">
          <button type="button" class="link mono" title={labels.openCall} onClick={() => onOpen?.(key)}>
            {touch.tool ?? labels.call}
          </button>
          {isLasting && <span class="muted">{labels.kind[kind]}</span>}
          {kind !== "read" && <Counts of={sumsOf(touch)} />}
          {agent && <span class="changes-agent">{agentName(agent, common.mainAgent)}</span>}
          {prompt ? (
            <button
              type="button"
              class="changes-prompt"
              title={prompt.preview}
              onClick={() => onOpen?.(prompt.key)}
            >
              {turnName} {withoutMarkdown(prompt.preview)}
            </button>
          ) : (
            <span class="changes-prompt">{turnName}</span>
          )}
          {start !== null && (
            <time class="mono muted" title={formatTime(start, tz)}>
              {timeParts(start, tz).clock}
            </time>
          )}
        </div>
        {kind === "read" ? null : hunks?.text ? (
          <DiffView hunks={hunks.text} path={file} query={controls.query} whole={!onOpen} />
        ) : diff ? (
          <p class="changes-foot muted">
            {touch.added === 0 && touch.removed === 0 ? labels.noLines : labels.noDiff}
          </p>
        ) : (
          !children && (
            <p class="changes-foot changes-blank muted" style={{ height: `${guessedDiff(touch)}px` }}>
              {common.loading}
            </p>
          )
        )}
        {children}
      </div>
    </div>
  );
}
