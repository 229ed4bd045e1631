import { Icon } from "../common/Icon";
import { withoutMarkdown } from "../common/prose";
import { NAMES } from "../compare/ask";
import { useLabels } from "./labels";
import type { SessionLine } from "./protocol";

interface Props {
  ticked: SessionLine[];
  onUntick(line: SessionLine): void;
  onCompare(): void;
}

/** Names the ticked sessions, whose rows a filter may hide. It is below the list, so a tick moves no row. */
export function Ticked({ ticked, onUntick, onCompare }: Props) {
  const labels = useLabels();
  return (
    <section class="sessions-ticked" aria-label={labels.ticked}>
      {ticked.map((line, side) => {
        const title = withoutMarkdown(line.title || line.session);
        return (
          <button
            key={line.session}
            type="button"
            class="chip"
            title={[line.title, line.session].filter(Boolean).join("\n")}
            aria-label={labels.untick(title)}
            onClick={() => onUntick(line)}
          >
            <b>{NAMES[side]}</b>
            <span>{title}</span>
            <Icon name="close" />
          </button>
        );
      })}
      <button type="button" class="button" disabled={ticked.length < 2} onClick={onCompare}>
        {ticked.length < 2 ? labels.tickAnother : labels.compare}
      </button>
    </section>
  );
}
