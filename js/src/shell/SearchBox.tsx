import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import type { Actions } from "../common/modes";
import type { Frame } from "../source/protocol";
import { useShellLabels } from "./labels";

const TYPING_PAUSE_MS = 200;

interface Props {
  frame: Frame;
  /** False while the count is still that of an earlier query. */
  isSettled: boolean;
  actions: Actions;
  input: preact.Ref<HTMLInputElement>;
  onLeave(): void;
}

export function SearchBox({ frame, isSettled, actions, input, onLeave }: Props) {
  const labels = useShellLabels();
  const { query } = frame.controls;
  const count = frame.totals.records + (frame.elsewhere?.records ?? 0);
  // What is typed and not yet sent.
  const [draft, setDraft] = useState<string | null>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function send(text: string | null): void {
    clearTimeout(timer.current);
    setDraft(null);
    if (text !== null) actions.change({ query: text });
  }

  function type(text: string, isComposing: boolean): void {
    clearTimeout(timer.current);
    setDraft(text);
    if (!isComposing) timer.current = setTimeout(() => send(text), TYPING_PAUSE_MS);
  }

  function step(by: number): void {
    send(draft);
    actions.step(by);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Enter" && (draft ?? query)) step(event.shiftKey ? -1 : 1);
    else if (event.key === "Escape" && (draft ?? query)) send("");
    else if (event.key === "Escape" || event.key === "ArrowDown") onLeave();
    else return;
    event.preventDefault();
  }

  return (
    <div class="toolbar-search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        spellcheck={false}
        aria-label={labels.search}
        placeholder={labels.search}
        value={draft ?? query}
        onInput={(event) => type(event.currentTarget.value, event.isComposing)}
        onCompositionEnd={(event) => type(event.currentTarget.value, false)}
        onBlur={() => send(draft)}
        onKeyDown={onKeyDown}
      />
      {query && (
        <>
          <span class="toolbar-hits" role="status">
            {isSettled ? labels.hits(count, frame.selected_hit) : "…"}
          </span>
          <button type="button" aria-label={labels.previousHit} disabled={!count} onClick={() => step(-1)}>
            <Icon name="up" />
          </button>
          <button type="button" aria-label={labels.nextHit} disabled={!count} onClick={() => step(1)}>
            <Icon name="down" />
          </button>
        </>
      )}
    </div>
  );
}
