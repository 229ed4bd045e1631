import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Icon } from "../common/Icon";
import type { Ask } from "../compare/ask";
import { Compare } from "../compare/Compare";
import { useLabels } from "./labels";
import type { Opened } from "./protocol";
import type { BrowserSource, Embed } from "./source";

interface Props {
  source: BrowserSource;
  opened: Opened;
  embed: Embed;
  /** Whether the page opened it, and not Python. */
  takesFocus: boolean;
  onBack(): void;
  onCompare(sessions: string[]): void;
}

/** A session's own view, or two sessions side by side, over the list. */
export function OpenPane({
  source,
  opened: { sessions, view, passing },
  embed,
  takesFocus,
  onBack,
  onCompare,
}: Props) {
  const labels = useLabels();
  const button = useRef<HTMLButtonElement>(null);
  const host = useRef<HTMLDivElement>(null);
  const ask = useMemo(() => ((op, args) => source.call("compare", { op, args })) as Ask, [source]);
  useLayoutEffect(() => {
    if (takesFocus) button.current?.focus({ preventScroll: true });
    const shown = new AbortController();
    if (view && host.current) embed(view, host.current, shown.signal);
    return () => shown.abort();
  }, []);
  return (
    <div class="sessions-open">
      <div class="sessions-bar">
        <button
          ref={button}
          type="button"
          class="button"
          title={labels.back}
          aria-label={labels.back}
          onClick={onBack}
          onKeyDown={(event) => event.key === "Escape" && onBack()}
        >
          <Icon name="left" />
          {labels.sessions}
        </button>
        <span class="muted">{sessions.join(" · ")}</span>
        {passing !== null && (
          <button
            type="button"
            class="button sessions-pair"
            title={labels.besideNote}
            onClick={() => onCompare([...sessions, passing])}
          >
            <Icon name="beside" />
            {labels.beside}
          </button>
        )}
      </div>
      {view ? <div ref={host} class="sessions-view" /> : <Compare ask={ask} />}
    </div>
  );
}
