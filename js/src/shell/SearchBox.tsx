import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useShellLabels } from "./labels";
import type { ViewModel } from "./useViewModel";

const TYPING_PAUSE_MS = 200;

interface Props {
  view: ViewModel;
  input: preact.Ref<HTMLInputElement>;
  onLeave(): void;
}

export function SearchBox({ view, input, onLeave }: Props) {
  const labels = useShellLabels();
  const { actions, isSearching } = view;
  const { frame, progress } = view.published;
  const badPattern = isSearching ? null : view.badPattern;
  const query = badPattern ?? frame.controls.query;
  const regex = badPattern !== null || frame.controls.regex;
  const isLong = progress?.task === "search";
  const count = frame.totals.records + (frame.elsewhere?.records ?? 0);
  // What is typed and not yet sent.
  const [draft, setDraft] = useState<string | null>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function send(text: string | null, asRegex = regex): void {
    clearTimeout(timer.current);
    setDraft(null);
    if (text !== null) actions.change({ query: text, regex: asRegex });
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
        aria-invalid={badPattern !== null}
        value={draft ?? query}
        onInput={(event) => type(event.currentTarget.value, event.isComposing)}
        onCompositionEnd={(event) => type(event.currentTarget.value, false)}
        onBlur={() => send(draft)}
        onKeyDown={onKeyDown}
      />
      {query && (
        <span class="toolbar-hits" role="status">
          {badPattern !== null
            ? labels.badPattern
            : isSearching
              ? "…"
              : labels.hits(count, frame.selected_hit)}
        </span>
      )}
      {query && isLong && (
        <button type="button" class="link" aria-label={labels.cancelSearch} onClick={() => send("")}>
          {labels.cancel}
        </button>
      )}
      {query && !isLong && badPattern === null && (
        <>
          <button type="button" aria-label={labels.previousHit} disabled={!count} onClick={() => step(-1)}>
            <Icon name="up" />
          </button>
          <button type="button" aria-label={labels.nextHit} disabled={!count} onClick={() => step(1)}>
            <Icon name="down" />
          </button>
        </>
      )}
      <button
        type="button"
        class="toolbar-regex"
        title={labels.regex}
        aria-label={labels.regex}
        aria-pressed={regex}
        onClick={() => send(draft ?? query, !regex)}
      >
        <Icon name="regex" />
      </button>
    </div>
  );
}
